// A partitioned hash join, in which every random access stays in the cache.
//
// 1. Each side is cut into blocks. A block is ordered by partition: the high bits of its keys' hashes.
// 2. A thread takes a partition. It makes a small table of that partition's segments on one side, and looks
//    up those of the other. Each hash is replaced, where it is, by the position found.
// 3. Each block is put back in its first order.
//
// The hash is a bijection, so keys are equal exactly if their hashes are.
#include "common/hash.hpp"
#include "common/sets/position_table.hpp"

namespace ps {
namespace {

// A block and its ordered copy fit the second-level cache, and so does the table of a partition.
constexpr Index kMaxBlock = 1 << 15, kMinBlock = 1 << 12, kPartitionKeys = 1 << 12;
// With more partitions than this, a block's segments would be too short to read at the speed of memory.
constexpr int kMaxPartitionBits = 10;

// Each key's hash and partition.
template <class Word>
void hash_block(Offsets<Word> side, Index begin, Index size, uint64_t salt, uint64_t* hashes,
                uint16_t* partitions, int bits) {
  with_current_isa([=] {
    for (Index i = 0; i < size; ++i) {
      hashes[i] = mix_high(side[begin + i] ^ salt);
      partitions[i] = hashes[i] >> 1 >> (63 - bits);
    }
    if (!side.valid && side.keys.order.is_integer()) return;
    for (Index i = 0; i < size; ++i) partitions[i] = side.has_key(begin + i) ? partitions[i] : 1 << bits;
  });
}

// One side, ordered by partition within each block. Keys that equal nothing are in a partition after the
// last.
class Partitioned {
 public:
  Buffer<Index> items;  // hashes, and later positions

  Partitioned(Context& context, JoinSide side, int bits)
      : items(context.make<Index>(side.keys.size)),
        size_(side.keys.size),
        length_(grain_or(clamp(ceil_div(size_, 2 * context.threads), kMinBlock, kMaxBlock))),
        blocks_(ceil_div(size_, length_)),
        stride_((1 << bits) + 2),
        threads_(threads_for(context, blocks_)),
        origins_(context.make<uint16_t>(size_)),
        starts_(context.make<uint16_t>(blocks_ * stride_)),
        spare_hashes_(context.make<uint64_t>(threads_ * min(length_, size_))),
        spare_partitions_(context.make<uint16_t>(threads_ * min(length_, size_))) {
    with_word(side.keys, [&]<class Word>(Word) {
      Offsets<Word> keys(side, 0);
      each_block(context, [&](Index block, Index size, uint64_t* hashes, uint16_t* partitions) {
        hash_block(keys, block * length_, size, hash_salt(), hashes, partitions, bits);
        distribute(block, size, hashes, partitions);
      });
    });
  }

  Index count(Index partition) const {
    Index total = 0;
    for (Index block = 0; block < blocks_; ++block)
      total += starts(block)[partition + 1] - starts(block)[partition];
    return total;
  }

  // Replaces each item of a partition by replace(hash, position), in the order of the positions.
  template <class Replace>
  void transform(Index partition, Replace replace, Index first_block = 0,
                 Index end_block = kMax<Index>) const {
    end_block = min(end_block, blocks_);
    for (Index block = first_block; block < end_block; ++block) {
      look_ahead(min(block + 2, end_block - 1), partition);
      Index base = block * length_;
      Index* __restrict item = items.get() + base;
      const uint16_t* origins = origins_.get() + base;
      for (Index i = starts(block)[partition], end = starts(block)[partition + 1]; i < end; ++i)
        item[i] = replace(uint64_t(item[i]), base + origins[i]);
    }
  }

  Index blocks() const { return blocks_; }

  Array restore(Context& context) {
    each_block(context, [&](Index block, Index size, uint64_t* spare, uint16_t*) {
      Index* item = items.get() + block * length_;
      const uint16_t* origins = origins_.get() + block * length_;
      for (Index i = 0; i < size; ++i) spare[origins[i]] = item[i];
      std::copy_n(spare, size, item);
    });
    return items;
  }

 private:
  uint16_t* starts(Index block) const { return starts_.get() + block * stride_; }

  template <class Body>
  void each_block(Context& context, const Body& body) {
    run_tasks(context, blocks_, threads_, [&](Index block, int thread) {
      Index own = thread * min(length_, size_);
      body(block, min(length_, size_ - block * length_), spare_hashes_.get() + own,
           spare_partitions_.get() + own);
    });
  }

  void distribute(Index block, Index size, const uint64_t* hashes, const uint16_t* partitions) {
    uint32_t next[(1 << kMaxPartitionBits) + 2];
    std::fill_n(next, stride_, 0);
    for (Index i = 0; i < size; ++i) ++next[partitions[i]];
    std::exclusive_scan(next, next + stride_, next, 0u);
    std::copy_n(next, stride_, starts(block));
    Index* __restrict item = items.get() + block * length_;
    uint16_t* __restrict origins = origins_.get() + block * length_;
    // The stores below jump about, so their lines are fetched beforehand, in order.
    std::fill_n(item, size, 0);
    std::fill_n(origins, size, 0);
    for (Index i = 0; i < size; ++i) {
      uint32_t slot = next[partitions[i]]++;
      item[slot] = hashes[i];
      origins[slot] = i;
    }
  }

  void look_ahead(Index block, Index partition) const {
    Index begin = starts(block)[partition], end = min<Index>(starts(block)[partition + 1], begin + 64);
    for (Index i = begin; i < end + 8; i += 8) prefetch(items.get() + block * length_ + i);
    prefetch(origins_.get() + block * length_ + begin);
  }

  Index size_, length_, blocks_, stride_;
  int threads_;
  Buffer<uint16_t> origins_;  // each item's first position in its block
  Buffer<uint16_t> starts_;   // of each partition, in each block
  Buffer<uint64_t> spare_hashes_;
  Buffer<uint16_t> spare_partitions_;
};

// Chains of entries, at most a quarter as many as there are slots, so that most look-ups end at the first.
class ChainedTable {
 public:
  struct Entry {
    uint64_t hash;
    Index position;
    uint32_t next;
  };
  // What a loop holds in registers. Entry 0 ends each chain, and is found for a key that is absent.
  struct View {
    uint32_t* slots;
    Entry* entries;
    int used_bits, shift;

    uint32_t& slot(uint64_t hash) const { return slots[hash << used_bits >> shift]; }
    Index find(uint64_t hash) const {
      const Entry* entry = entries + slot(hash);
      while (opaque<int>((entry->hash != hash) & (entry->next != 0))) entry = entries + entry->next;
      return entry->position | -opaque<Index>(entry->hash != hash);
    }
  };

  // Fills the table with one partition, whose items become their first positions. True if a key was repeated.
  bool fill(const Partitioned& side, Index partition, int used_bits) {
    Index count = side.count(partition);
    // A partition is only this large if its keys are repeated, or billions of them are in the side.
    int bits = min(bit_width(4 * count + 1), 24);
    slots_.assign(size_t{1} << bits, 0);
    if (capacity_ <= count) entries_.reset(new Entry[capacity_ = count + count / 8 + 1]);
    entries_[0] = {0, -1, 0};
    View table = view = {slots_.data(), entries_.get(), used_bits, 64 - bits};
    uint32_t size = 0;
    side.transform(partition, [&](uint64_t hash, Index position) {
      if (Index first = table.find(hash); first >= 0) return first;
      table.entries[++size] = {hash, position, table.slot(hash)};
      table.slot(hash) = size;
      return position;
    });
    return size < count;
  }

  View view;

 private:
  std::vector<uint32_t> slots_;
  std::unique_ptr<Entry[]> entries_;
  Index capacity_ = 0;
};

}  // namespace

Found find_by_hash(Context& context, JoinSide key_side, JoinSide among_side, Extent<uint64_t>) {
  int bits = min(bit_width(among_side.keys.size / grain_or(kPartitionKeys)), kMaxPartitionBits);
  Index partitions = Index{1} << bits;
  Partitioned keys(context, key_side, bits), among(context, among_side, bits);
  // With fewer partitions than keep the threads busy, one table serves several tasks, each with a share of
  // blocks.
  bool shares = partitions < 4 * context.threads && keys.blocks() > 2 * partitions;
  int threads = threads_for(context, partitions);
  std::vector<ChainedTable> tables(shares ? partitions : threads);
  std::atomic<bool> repeats = false;
  auto look_up = [&](ChainedTable::View table, Index partition, Index first_block, Index end_block) {
    keys.transform(
        partition, [table](uint64_t hash, Index) { return table.find(hash); }, first_block, end_block);
  };
  run_tasks(context, partitions, threads, [&](Index partition, int thread) {
    ChainedTable& table = tables[shares ? partition : thread];
    if (table.fill(among, partition, bits)) repeats = true;
    if (!shares) look_up(table.view, partition, 0, keys.blocks());
  });
  if (shares) {
    run_tasks(context, keys.blocks(), threads_for(context, keys.blocks()), [&](Index block, int) {
      for (Index partition = 0; partition < partitions; ++partition)
        look_up(tables[partition].view, partition, block, block + 1);
    });
  }
  keys.transform(partitions, [](uint64_t, Index) { return -1; });
  if (!repeats) return {keys.restore(context), {}};
  among.transform(partitions, [](uint64_t, Index position) { return position; });
  return {keys.restore(context), among.restore(context)};
}

}  // namespace ps
