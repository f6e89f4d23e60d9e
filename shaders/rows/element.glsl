// What a row tensor's buffer is an array of.
#ifndef VECTOR
#define VECTOR 0  // 1 takes four adjacent elements at once: rows have to start and end at multiples of four.
#endif

#if VECTOR
#define ELEMENT vec4
#else
#define ELEMENT float
#endif

// Where a maximum starts: no logit is lower but minus infinity, which would leave NaN when subtracted from itself.
#define LOWEST (-3.4028234663852886e38)
#define MINUS_INFINITY uintBitsToFloat(0xFF800000u)
