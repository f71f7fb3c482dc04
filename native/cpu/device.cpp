// What the CPU back end says of itself, and its settings.
#include "bindings/device.hpp"

#include "common/graphs/triangles.hpp"
#include "cpu/isa.hpp"
#include "cpu/pool.hpp"

namespace ps {

HubLimits hub_limits(Context&) {
  return {.min_degree = 16, .max_hubs = (1 << 20) - 64, .bases_per_task = 2048, .max_marked_nodes = 1 << 20};
}

namespace cpu {

void set_threads(int threads) { thread_limit = max(threads, 1); }
int best_instruction_set() { return int(best_isa()); }
int instruction_set() { return int(current_isa.load()); }
void set_instruction_set(int isa) { current_isa = Isa(clamp(isa, 0, best_instruction_set())); }

}  // namespace cpu
}  // namespace ps
