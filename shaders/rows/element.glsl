// What a row tensor's buffer is an array of.
#if VECTOR
#define ELEMENT vec4
#else
#define ELEMENT float
#endif
