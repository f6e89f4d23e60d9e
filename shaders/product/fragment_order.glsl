// Where eight fp16 activations lie when they are packed for fragments.comp, in units of eight. Eight columns are
// interleaved so that what a subgroup loads at once is contiguous.
uint fragment_order(uint column, uint eight, uint column_eights) {
  return column / 8 * 8 * column_eights + eight / 8 * 64 + eight % 2 * 32 + column % 8 * 4 + eight % 8 / 2;
}
