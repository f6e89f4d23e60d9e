// For blocks of 256 values, whose sub-scales are small whole numbers under one fp16. The format then gives
// piece_at(block, quartet, member), for the block's quartets 0 to 3, and block_scale(piece).
#define HAS_SUB_SCALES
#define HAS_QUARTETS
#define load_quartet_piece(first_block, quartet, member) piece_at((first_block) + (quartet) / 4, (quartet) % 4, member)
#define load_piece(first_block, index) load_quartet_piece(first_block, quartet_of(index), member_of(index))
