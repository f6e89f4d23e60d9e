// An inclusive prefix sum in two passes: each workgroup's total, then its own block on top of the totals before it.
#define WG 128
#define ITEMS 4

StructuredBuffer<int> values : register(t0);
RWStructuredBuffer<int> totals : register(u0);
RWStructuredBuffer<int> sums : register(u1);
RWStructuredBuffer<int> grand_total : register(u2);
cbuffer Sizes : register(b0) { uint n; };

groupshared int partial[WG];

// The sum of `own` over the threads up to this one.
int scan_threads(uint thread, int own) {
  for (uint reach = 1; reach < WG; reach *= 2) {
    partial[thread] = own;
    GroupMemoryBarrierWithGroupSync();
    if (thread >= reach) own += partial[thread - reach];
    GroupMemoryBarrierWithGroupSync();
  }
  return own;
}

int sum_of_items(uint first) {
  int sum = 0;
  for (uint i = first; i < min(first + ITEMS, n); ++i) sum += values[i];
  return sum;
}

[numthreads(WG, 1, 1)]
void add_blocks(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
  const int sum = scan_threads(thread, sum_of_items(id.x * ITEMS));
  if (thread == WG - 1) totals[group.x] = sum;
}

groupshared int before_block;

[numthreads(WG, 1, 1)]
void scan_blocks(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
  int earlier = 0;
  for (uint block = thread; block < group.x; block += WG) earlier += totals[block];
  earlier = scan_threads(thread, earlier);
  if (thread == WG - 1) before_block = earlier;
  const uint first = id.x * ITEMS;
  const int own = sum_of_items(first);
  int sum = scan_threads(thread, own) - own;
  sum += before_block;
  for (uint i = first; i < min(first + ITEMS, n); ++i) {
    sum += values[i];
    sums[i] = sum;
    if (i == n - 1) grand_total[0] = sum;
  }
}
