#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/os.h"

namespace vkb {

void parallel_for(size_t count, const std::function<void(size_t)>& body, size_t threads) {
  std::atomic<size_t> next = 0;
  std::once_flag failed;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (size_t index = next++; index < count; index = next++) body(index);
    } catch (...) {
      std::call_once(failed, [&] { failure = std::current_exception(); });
      next = count;
    }
  };
  {
    std::vector<std::jthread> helpers;
    const size_t wanted = std::min(count, threads > 0 ? threads : core_count());
    for (size_t i = 1; i < wanted; ++i) helpers.emplace_back(work);
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_ranges(size_t count, size_t grain, const std::function<void(size_t, size_t)>& body) {
  grain = std::max<size_t>(grain, 1);
  parallel_for((count + grain - 1) / grain,
               [&](size_t piece) { body(piece * grain, std::min(count, (piece + 1) * grain)); });
}

}  // namespace vkb
