// Queries across rows, over threads. A task is a run of small queries, or one range of the keys of a large
// query. Its hits stay in the cache until the tasks before it have been counted, and are then copied out.
#include "cpu/query_solver.hpp"

namespace ps {
namespace {

// In keys that are read. A part of a query also has this many for each row, which repay the search for its
// ends.
constexpr Index kTaskKeys = 1 << 17, kPartKeysPerRow = 256;
// What a query costs before it reads a key, and what a search costs.
constexpr Index kQueryKeys = 256, kSearchKeys = 16;

struct Task {
  Index begin, end;
  Index part = 0, parts = 1, pivot_row = 0;  // a query is cut at evenly spaced keys of one of its rows
};

template <class Word>
class QueryBatch {
 public:
  QueryBatch(Context& context, const Queries& queries)
      : queries_(queries),
        rows_(CsrRows<Word>::of(queries.batch, queries.descending)),
        all_(TermRows<Word>::of(queries, queries.all)),
        any_(TermRows<Word>::of(queries, queries.any)),
        none_(TermRows<Word>::of(queries, queries.none)) {
    if (queries.are_sets && rows_.keys.order.is_integer()) hot_ = HotRows(context, queries, rows_);
    plan(context.threads);
  }

  std::tuple<Array, Array> answer(Context& context) const {
    Index room = min(queries_.room, max_hits_), tasks = tasks_.size();
    Buffer<Index> offsets = zeros<Index>(context, queries_.count + 1);
    Array result = context.allocate(queries_.batch.keys.dtype, room);
    std::vector<Worker> workers(threads_for(context, tasks));
    std::atomic<Index> counted = 0;
    std::atomic<bool> has_failed = false;
    Index total = 0, *sizes = offsets.get() + 1;
    run_tasks(context, tasks, workers.size(), [&](Index task, int thread) {
      Worker& worker = workers[thread];
      Keys<Word> last;
      try {
        last = with_current_isa([&] { return run(tasks_[task], worker, room > 0, sizes); });
      } catch (const std::bad_alloc&) {
        has_failed = true;  // later tasks would wait for this one for ever
        throw;
      }
      if (room == 0) return;
      for (int turn = 0; counted != task; ++turn) {
        if (has_failed) return;
        relax(turn);
      }
      Index size = worker.hits.size() + last.size, begin = std::exchange(total, total + size);
      ++counted;
      if (begin + size > room) return;
      std::copy_n(last.bits, last.size,
                  std::copy(worker.hits.begin(), worker.hits.end(), result.as<Word>() + begin));
    });
    std::partial_sum(sizes, sizes + queries_.count, sizes);
    total = offsets.get()[queries_.count];
    // Only unsorted rows have parts that overlap, and their answer means nothing.
    if (total > max_hits_) return {zeros<Index>(context, offsets.size), context.allocate(result.dtype, 0)};
    return {offsets, total <= room ? context.shrink(std::move(result), total) : Array{}};
  }

 private:
  struct alignas(128) Worker {
    QuerySolver<Word> solver;
    std::vector<Word> hits;
  };

  void plan(int threads) {
    Index work = 0, begin = 0, task_keys = grain_or(kTaskKeys);
    for (Index query = 0; query < queries_.count; ++query) {
      bool narrows = all_.begin(query) < all_.begin(query + 1);
      const TermRows<Word>& source = narrows ? all_ : any_;
      Index first = source.begin(query), terms = source.begin(query + 1) - first, pivot = first, keys = 0;
      for (Index term = first; term < first + terms; ++term) {
        Index size = source.rows[term].size, other = source.rows[pivot].size;
        if (narrows ? size < other : size > other) pivot = term;
        keys += size;
      }
      Index pivot_size = terms ? source.rows[pivot].size : 0;
      max_hits_ += narrows ? pivot_size : keys;
      if (narrows) keys = min(keys, kSearchKeys * terms * pivot_size);
      // With enough queries for all threads, only one that would keep Ctrl-C waiting is cut.
      Index part_keys =
          max(task_keys, grain_or(kPartKeysPerRow) * terms) * (queries_.count < 8 * threads ? 1 : 256);
      Index parts = min(keys / part_keys, pivot_size);
      if (parts > 1) {
        if (begin < query) tasks_.push_back({begin, query});
        for (Index part = 0; part < parts; ++part)
          tasks_.push_back({query, query + 1, part, parts, source.rows.chosen[pivot]});
      } else if ((work += keys + kQueryKeys) >= task_keys || query + 1 == queries_.count) {
        tasks_.push_back({begin, query + 1});
      } else {
        continue;
      }
      begin = query + 1;
      work = 0;
    }
  }

  // Adds to the queries' sizes. The hits of the last query are returned, and the worker has those before it.
  Keys<Word> run(const Task& task, Worker& worker, bool wants_keys, Index* sizes) const {
    QuerySolver<Word>& solver = worker.solver;
    Keys<Word> hits;
    worker.hits.clear();
    for (Index query = task.begin; query < task.end; ++query) {
      if (wants_keys) worker.hits.insert(worker.hits.end(), hits.bits, hits.bits + hits.size);
      load(all_, query, task, solver.all);
      load(any_, query, task, solver.any);
      load(none_, query, task, solver.none);
      hits = solver.solve(queries_, wants_keys, task.parts == 1);
      atomic_add(sizes + query, hits.size);
    }
    return hits;
  }

  [[gnu::noinline]] void load(const TermRows<Word>& terms, Index query, const Task& task,
                              std::vector<typename QuerySolver<Word>::List>& lists) const {
    lists.clear();
    for (Index term = terms.begin(query); term < terms.begin(query + 1); ++term) {
      Keys<Word> row = terms.rows[term];
      Index begin = border(row, task, task.part), end = border(row, task, task.part + 1);
      prefetch(row.bits + begin);
      lists.push_back({row.slice(begin, max(begin, end)), hot_[terms.rows.chosen[term]]});
    }
  }

  Index border(const Keys<Word>& row, const Task& task, Index part) const {
    if (part == 0 || part == task.parts) return part ? row.size : 0;
    Keys<Word> pivots = rows_[task.pivot_row];
    Word pivot = pivots[pivots.size * part / task.parts];
    return bisect<Index>(0, row.size, [&](Index i) { return row[i] < pivot; });
  }

  const Queries& queries_;
  CsrRows<Word> rows_;
  TermRows<Word> all_, any_, none_;
  HotRows hot_;
  std::vector<Task> tasks_;
  Index max_hits_ = 0;
};

}  // namespace

std::tuple<Array, Array> answer_queries(Context& context, const Queries& queries) {
  return with_word(queries.batch.keys,
                   [&]<class Word>(Word) { return QueryBatch<Word>(context, queries).answer(context); });
}

}  // namespace ps
