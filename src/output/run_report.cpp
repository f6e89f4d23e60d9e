#include "output/run_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "ops/registry.h"

namespace vkb {

Throughput throughput(const Case& shape, double time_us, const Ceilings& ceilings) {
  const Cost cost = find_op(shape.op()).cost(shape);
  const double seconds = time_us * 1e-6;
  const double bandwidth = std::max(ceilings.read_bytes_per_s, ceilings.copy_bytes_per_s);
  const double arithmetic = std::max(ceilings.fp32_flops, cost.on_matrix_units ? ceilings.matrix_flops : 0);
  const double memory_floor = bandwidth > 0 ? cost.bytes / bandwidth : 0;
  const double compute_floor = arithmetic > 0 ? cost.flops / arithmetic : 0;
  return {cost.bytes / seconds, cost.flops / seconds, compute_floor > memory_floor,
          std::max(memory_floor, compute_floor) / seconds};
}

std::string ceiling_text(const Throughput& rate) {
  // A ceiling is itself measured, to within this.
  constexpr double doubt = 1.05;
  if (rate.share > doubt && !rate.compute_bound) return "in cache";
  if (rate.share > 1) return "over 100%";
  return rate.share > 0 ? fmt::format("{:.0f}%", 100 * rate.share) : "";
}

}  // namespace vkb
