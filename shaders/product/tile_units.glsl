// The units that to_half.comp found, by a tile's rows and columns. Their bindings follow those of tile.glsl.
#define UNITS_BINDING (ROUTING == ROUTING_BATCH ? 3 : 4)

#if B_PACKED
layout(binding = UNITS_BINDING) readonly buffer ColumnUnits { float column_units[]; };
// The strides of packed activations count columns.
float column_unit(uint column) { return column_units[activations_start(column)]; }
#endif

#ifdef FIXED_ROW_UNIT
float row_unit(uint row) { return FIXED_ROW_UNIT; }
#else
layout(binding = UNITS_BINDING + 1) readonly buffer RowUnits { float row_units[]; };
float row_unit(uint row) { return row_units[matrix * m + min(first_row + row, m - 1)]; }
#endif
