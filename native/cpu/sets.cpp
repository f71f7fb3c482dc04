// Set operations over threads. Each piece is merged into scratch that stays in the cache, and copied out once
// the pieces before it have been counted. So the inputs are read once, and their order is checked on the way.
#include "common/sets/sets.hpp"

#include "cpu/piece_merge.hpp"

namespace ps {
namespace {

// Shorter pieces do not repay the search for their borders; longer ones overflow the second-level cache.
constexpr Index kShortestPiece = 1 << 14, kLongestPieceBytes = 1 << 20;
constexpr Index kStackBytes = 1 << 14;

template <class Word>
struct ListPair {
  Keys<Word> a, b;
  Rule rule;
  Index length, pieces;

  ListPair(Request request, Operands operands, int threads)
      : a(Keys<Word>::of(operands.a, request.descending)),
        b(Keys<Word>::of(operands.b, request.descending)),
        rule(request.rule) {
    Index keys = a.size + b.size, longest = kLongestPieceBytes / max<Index>(sizeof(Word), 4);
    length =
        grain_or(keys <= 2 * kShortestPiece ? max<Index>(keys, 1)
                                            : clamp(ceil_div(keys, 4 * threads), kShortestPiece, longest));
    pieces = keys <= length ? 1 : ceil_div(keys, length);
  }
  Piece<Word> operator[](Index piece) const { return Piece<Word>::of(a, b, piece, length, rule); }
};

template <class Word>
MergeResult count_lists(Context& context, const ListPair<Word>& lists) {
  std::atomic<Index> count = 0;
  std::atomic<bool> unsorted = false;
  run_tasks(context, lists.pieces, threads_for(context, lists.pieces), [&](Index piece, int) {
    PieceMerge<Word> merged(lists[piece], lists.rule);
    count += merged.count();
    if (!merged.sorted()) unsorted = true;
  });
  return {.count = count, .unsorted = unsorted};
}

template <class Word>
MergeResult write_lists(Context& context, const ListPair<Word>& lists, OutputMode mode, Operands operands) {
  MergeResult result;
  auto allocate = [&](Index size) {
    return result.allocate<Word>(context, size, mode, operands.a.dtype, operands.a_values, operands.b_values);
  };
  bool positions = mode != OutputMode::Keys;
  int threads = threads_for(context, lists.pieces);
  Index bytes = PieceMerge<Word>::scratch_bytes(lists.length, lists.rule, positions);
  alignas(64) uint8_t stack[kStackBytes];
  Buffer<uint8_t> heap =
      threads * bytes > kStackBytes ? context.make<uint8_t>(threads * bytes) : Buffer<uint8_t>{};
  uint8_t* scratch = heap.present ? heap.get() : stack;

  if (lists.pieces == 1) {
    PieceMerge<Word> merged(lists[0], lists.rule, positions, scratch, bytes);
    result.count = merged.count();
    result.unsorted = !merged.sorted();
    merged.write(allocate(result.count), 0, result.count);
    return result;
  }

  Index capacity = lists.rule.max_kept(lists.a.size, lists.b.size);
  Output<Word> output = allocate(capacity);
  std::atomic<Index> pieces_counted = 0;
  run_tasks(context, lists.pieces, threads, [&](Index piece, int thread) {
    PieceMerge<Word> merged(lists[piece], lists.rule, positions, scratch + thread * bytes, bytes);
    for (int turn = 0; pieces_counted != piece; ++turn) relax(turn);
    Index begin = std::exchange(result.count, min(result.count + merged.count(), capacity));
    result.unsorted |= !merged.sorted();
    ++pieces_counted;
    merged.write(output, begin, capacity);
  });
  result.shrink(context);
  return result;
}

template <class Word>
Chunks chunks_of(const Batch<Word>& batch) {
  Index mean_length =
      (batch.a.keys.size + batch.b.keys.size) / max<Index>(min(batch.a.count, batch.b.count), 1);
  return Chunks(batch.pieces, min(mean_length, batch.length) + 32);
}

}  // namespace

MergeResult merge_lists(Context& context, Request request, Operands operands) {
  MergeResult result = with_word(operands.a, [&]<class Word>(Word) {
    ListPair<Word> lists(request, operands, context.threads);
    return request.mode == OutputMode::Count ? count_lists(context, lists)
                                             : write_lists(context, lists, request.mode, operands);
  });
  result.unsorted &= request.check_order;
  return result;
}

Index piece_length(Index) { return 2 * kShortestPiece; }

template <class Word>
bool count_pieces(Context& context, const Batch<Word>& batch, Index* counts) {
  Chunks chunks = chunks_of(batch);
  std::atomic<bool> unsorted = false;
  run_tasks(context, chunks.count, threads_for(context, chunks.count), [&](Index chunk, int) {
    for (Index piece = chunk * chunks.length; piece < chunks.end(chunk); ++piece) {
      PieceMerge<Word> merged(batch[piece], batch.rule);
      counts[piece] = merged.count();
      if (!merged.sorted()) unsorted = true;
    }
  });
  return unsorted;
}

template <class Word>
void write_pieces(Context& context, const Batch<Word>& batch, const Index* offsets, Output<Word> output) {
  Chunks chunks = chunks_of(batch);
  int threads = threads_for(context, chunks.count);
  bool positions = output.left;
  Index bytes = PieceMerge<Word>::scratch_bytes(batch.length, batch.rule, positions);
  Buffer<uint8_t> scratch = context.make<uint8_t>(threads * bytes);
  run_tasks(context, chunks.count, threads, [&](Index chunk, int thread) {
    for (Index piece = chunk * chunks.length; piece < chunks.end(chunk); ++piece) {
      if (offsets[piece] == offsets[piece + 1]) continue;
      PieceMerge<Word>(batch[piece], batch.rule, positions, scratch.get() + thread * bytes, bytes)
          .write(output, offsets[piece], offsets[piece + 1]);
    }
  });
}

PS_INSTANTIATE_PIECES

}  // namespace ps
