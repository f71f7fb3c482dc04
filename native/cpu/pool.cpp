// A small thread pool that survives fork, which GNU OpenMP does not.
//
// The caller always works too, and never waits for a thread to wake: a job ends when its tasks are done. So a
// short job costs little more than on one thread. A caller that finds the pool busy works alone.
#include "cpu/pool.hpp"

#include <pthread.h>

#include <chrono>
#include <exception>
#include <system_error>
#include <thread>

namespace ps {
namespace {

using Clock = std::chrono::steady_clock;
// Long enough to bridge the gap between two loops of one call.
constexpr auto kSpinBeforeSleep = std::chrono::microseconds(100);
constexpr auto kSignalInterval = std::chrono::milliseconds(100);

thread_local int own_number = 0;

struct Job {
  Index tasks;
  int threads;
  TaskFunction function;
  const void* body;
  std::atomic<Index> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure = nullptr;

  template <class BetweenTasks>
  void work(int thread, BetweenTasks between_tasks) noexcept {
    try {
      for (Index task; !failed && (task = next++) < tasks; between_tasks()) function(body, task, thread);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
};

class Pool {
 public:
  // False if another caller has the pool.
  bool open(Job& job) {
    if (taken_.exchange(true)) return false;
    try {
      for (; workers_ + 1 < job.threads; ++workers_)
        std::thread(&Pool::serve, this, workers_ + 1, epoch_.load()).detach();
    } catch (const std::system_error&) {
      // The system allows no more threads; those there are do the work.
    }
    job_ = &job;
    ++epoch_;
    epoch_.notify_all();
    return true;
  }

  void close() {
    job_ = nullptr;
    for (int turn = 0; inside_ > 0; ++turn) relax(turn);
    taken_ = false;
  }

 private:
  void serve(int thread, int seen) {
    own_number = thread;
    for (;;) {
      auto sleep_at = Clock::now() + kSpinBeforeSleep;
      while (epoch_ == seen && thread < thread_limit && Clock::now() < sleep_at) relax(0);
      epoch_.wait(seen);
      seen = epoch_;
      ++inside_;
      if (Job* job = job_; job && thread < job->threads) job->work(thread, [] {});
      --inside_;
    }
  }

  std::atomic<Job*> job_{nullptr};
  std::atomic<int> epoch_{0}, inside_{0};
  std::atomic<bool> taken_{false};
  int workers_ = 0;
};

// Never destroyed, since its threads outlive the interpreter. A forked child has none of them, and starts
// anew.
Pool* pool = [] {
  pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
  return new Pool;
}();

}  // namespace

int pool_thread() noexcept { return own_number; }

void relax(int turn) {
  if (turn > 200'000) return std::this_thread::sleep_for(std::chrono::microseconds(50));
  if (turn > 1000) return std::this_thread::yield();
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

void run_on_pool(Context& context, Index tasks, int threads, TaskFunction function, const void* body) {
  Job job{tasks, threads, function, body};
  {
    Unlocked unlocked(context);
    Pool* opened = threads > 1 && pool->open(job) ? pool : nullptr;
    // Per thread, not per job: a long call can be made of many short jobs.
    thread_local auto next_check = Clock::now();
    job.work(0, [&] {
      if (Clock::now() < next_check) return;
      context.check_signals();
      next_check = Clock::now() + kSignalInterval;
    });
    if (opened) opened->close();
  }
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace ps
