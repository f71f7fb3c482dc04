// The threads of the CPU back end.
#pragma once

#include "common/array.hpp"

namespace ps {

inline std::atomic<int> thread_limit{1};

// 0 on any thread that is not the pool's.
[[gnu::const]] int pool_thread() noexcept;

inline int threads_for(const Context& context, Index tasks) {
  return int(clamp<Index>(tasks, 1, context.threads));
}

using TaskFunction = void (*)(const void* body, Index task, int thread);
void run_on_pool(Context&, Index tasks, int threads, TaskFunction, const void* body);

// Calls body(task, thread) once per task. Tasks start in order, and one that has started is finished, so a
// task may wait for an earlier one. A single task is taken to be short, and keeps Python's lock.
template <class Body>
void run_tasks(Context& context, Index tasks, int threads, const Body& body) {
  if (tasks == 1) return body(0, 0);
  if (tasks == 0) return;
  auto call = [](const void* erased, Index task, int thread) {
    (*static_cast<const Body*>(erased))(task, thread);
  };
  run_on_pool(context, tasks, threads, call, &body);
}

// One turn of a wait that is expected to be short. It gives way once the wait proves long.
void relax(int turn);

}  // namespace ps
