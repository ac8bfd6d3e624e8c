// Turns a panel's rows into columns, a *tile* of 16 rows by 8 columns at a time.

#if defined(WEALD_KERNELS_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEALD_KERNELS_TRANSPOSE_INL_H
#undef WEALD_KERNELS_TRANSPOSE_INL_H
#else
#define WEALD_KERNELS_TRANSPOSE_INL_H
#endif

#include "base/buffer.h"
#include "base/prefetch.h"
#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weald::kernels::HWY_NAMESPACE {

inline constexpr std::size_t tile_rows = 16, tile_columns = 8;

#if HWY_TARGET <= HWY_AVX3

template <class Cell>
inline constexpr std::size_t part_bytes = 32 * sizeof(Cell);

/// For rows of one or two `parts`. It rests on permuting 16-bit lanes across a whole vector, which
/// Highway does not offer.
template <class Cell, std::size_t parts>
class Tile {
  static constexpr std::size_t quad = 4, half_row = panel_width / 2;
  using Lanes = std::array<Code, half_row>;

 public:
  HWY_INLINE void pick(PanelColumns columns) {
    const auto live = static_cast<__mmask8>((1U << columns.size()) - 1);
    const __m128i picks = _mm256_cvtepi32_epi16(_mm256_maskz_loadu_epi32(live, columns.data()));
    picks_ = _mm512_maskz_broadcast_i32x4(0xFFFF, picks);
    count_ = columns.size();
  }

  HWY_INLINE void write(const PanelRows& rows, const std::uint32_t* ids, bool is_half, Code* codes,
                        std::size_t stride) const {
    __m512i quads[tile_rows / quad] = {load_quad(rows, ids), load_quad(rows, ids + quad)};
    if (!is_half) {
      quads[2] = load_quad(rows, ids + 2 * quad);
      quads[3] = load_quad(rows, ids + 3 * quad);
    }
    store_half<0>(quads, codes, stride);
    if (count_ > quad) store_half<quad>(quads, codes, stride);
  }

 private:
  /// The picked columns of four rows, one row after another.
  HWY_INLINE __m512i load_quad(const PanelRows& rows, const std::uint32_t* ids) const {
    __m512i picked = _mm512_setzero_si512();
    WEALD_UNROLL for (std::size_t i = 0; i < quad; ++i) {
      const auto* cells = reinterpret_cast<const Cell*>(rows.cells + ids[i] * rows.row_bytes);
      const __mmask32 place = 0xFFU << i * tile_columns;
      const __m512i low = widen(Tag<Code>(), cells).raw;
      if constexpr (parts == 1) {
        picked = _mm512_mask_permutexvar_epi16(picked, place, picks_, low);
      } else {
        const __m512i high = widen(Tag<Code>(), cells + half_row).raw;
        picked = _mm512_mask_mov_epi16(picked, place, _mm512_permutex2var_epi16(low, picks_, high));
      }
    }
    return picked;
  }

  /// Takes lane `source(i)` of two vectors together into lane `i`.
  template <class Source>
  HWY_INLINE static __m512i mix(__m512i one, __m512i other, Source /*source*/) {
    static constexpr Lanes sources = [] {
      Lanes lanes{};
      for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] = static_cast<Code>(Source()(i));
      return lanes;
    }();
    return _mm512_permutex2var_epi16(one, _mm512_loadu_si512(sources.data()), other);
  }

  /// Four columns of eight rows from `first` on, then two columns of all sixteen at a time.
  template <std::size_t first>
  HWY_INLINE static void store_half(const __m512i* quads, Code* codes, std::size_t stride) {
    const auto by_column = [](std::size_t i) { return i % 8 * tile_columns + i / 8 + first; };
    const __m512i upper = mix(quads[0], quads[1], by_column);
    const __m512i lower = mix(quads[2], quads[3], by_column);
    const auto store_pair = [&](std::size_t column, __m512i pair) HWY_ATTR {
      const hn::Half<Tag<Code>> d;
      hn::Store(hn::LowerHalf(d, hn::Vec<Tag<Code>>{pair}), d, codes + column * stride);
      hn::Store(hn::UpperHalf(d, hn::Vec<Tag<Code>>{pair}), d, codes + (column + 1) * stride);
    };
    store_pair(first,
               mix(upper, lower, [](std::size_t i) { return i % 8 + (i & 8) * 4 + i / 16 * 8; }));
    store_pair(first + 2, mix(upper, lower,
                              [](std::size_t i) { return i % 8 + (i & 8) * 4 + i / 16 * 8 + 16; }));
  }

  __m512i picks_;
  std::size_t count_;
};

#elif HWY_TARGET == HWY_AVX2

template <class Cell>
inline constexpr std::size_t part_bytes = 32;

/// For rows of up to four `parts`. Shuffles reach across 16 bytes only, so each 16 of a row gives
/// the cells that it has, and zeros for the others.
template <class Cell, std::size_t parts>
class Tile {
  using D = Tag<Code>;
  using Bytes = Tag<std::uint8_t>;
  static constexpr std::size_t half = tile_rows / 2;

 public:
  HWY_INLINE void pick(PanelColumns columns) {
    const Bytes d;
    const Tag<std::uint32_t> wide;
    const auto numbers = hn::MaskedLoad(hn::FirstN(wide, columns.size()), wide, columns.data());
    const auto eight = hn::TruncateTo(hn::Half<D>(), numbers);
    const auto twice = hn::Combine(D(), eight, eight);
    // The two bytes of each code. A code of one byte takes its second from beyond any row.
    const auto places = sizeof(Cell) == 1
                            ? hn::Or(twice, hn::Set(D(), 0xFF00))
                            : hn::Add(hn::Mul(twice, hn::Set(D(), 0x0202)), hn::Set(D(), 0x0100));
    WEALD_UNROLL for (std::size_t part = 0; part < parts; ++part) {
      const auto starts = hn::And(hn::Iota(d, part * part_bytes<Cell>), hn::Set(d, 0xF0));
      // Places of 16 and over get their top bit set, which asks for zero.
      picks_[part] = hn::SaturatedAdd(hn::Sub(hn::BitCast(d, places), starts), hn::Set(d, 0x70));
    }
    count_ = columns.size();
  }

  HWY_INLINE void write(const PanelRows& rows, const std::uint32_t* ids, bool is_half, Code* codes,
                        std::size_t stride) const {
    const D d;
    hn::Vec<D> pairs[half];  // Row i, beside row i + 8.
    WEALD_UNROLL for (std::size_t i = 0; i < half; ++i) {
      const auto early = load_row(rows, ids[i]);
      const auto late = is_half ? early : load_row(rows, ids[i + half]);
      pairs[i] = hn::Or(hn::ConcatUpperLower(d, late, early), hn::ConcatLowerUpper(d, late, early));
    }
    store_four(pairs, codes, stride, [](auto a, auto b) HWY_ATTR { return lower<Code>(a, b); });
    if (count_ <= 4) return;
    store_four(pairs, codes + 4 * stride, stride,
               [](auto a, auto b) HWY_ATTR { return upper<Code>(a, b); });
  }

 private:
  /// Each picked cell is in one half of the result, with zero at its place in the other.
  HWY_INLINE hn::Vec<D> load_row(const PanelRows& rows, std::uint32_t id) const {
    const std::uint8_t* cells = rows.cells + id * rows.row_bytes;
    auto picked = hn::Zero(Bytes());
    WEALD_UNROLL for (std::size_t part = 0; part < parts; ++part) {
      const auto bytes = hn::LoadU(Bytes(), cells + part * part_bytes<Cell>);
      picked = hn::Or(picked, hn::TableLookupBytesOr0(bytes, picks_[part]));
    }
    return hn::BitCast(D(), picked);
  }

  template <class T>
  HWY_INLINE static hn::Vec<D> lower(hn::Vec<D> a, hn::Vec<D> b) {
    const Tag<T> d;
    return hn::BitCast(D(), hn::InterleaveLower(d, hn::BitCast(d, a), hn::BitCast(d, b)));
  }
  template <class T>
  HWY_INLINE static hn::Vec<D> upper(hn::Vec<D> a, hn::Vec<D> b) {
    const Tag<T> d;
    return hn::BitCast(D(), hn::InterleaveUpper(d, hn::BitCast(d, a), hn::BitCast(d, b)));
  }

  /// Zips the rows into twos, fours and eights. `zip` takes the first four columns or the last.
  template <class Zip>
  HWY_INLINE static void store_four(const hn::Vec<D>* rows, Code* codes, std::size_t stride,
                                    const Zip& zip) {
    const hn::Vec<D> twos[] = {zip(rows[0], rows[1]), zip(rows[2], rows[3]), zip(rows[4], rows[5]),
                               zip(rows[6], rows[7])};
    const auto store_two = [&](std::size_t column, auto early, auto late) HWY_ATTR {
      hn::Store(lower<std::uint64_t>(early, late), D(), codes + column * stride);
      hn::Store(upper<std::uint64_t>(early, late), D(), codes + (column + 1) * stride);
    };
    store_two(0, lower<std::uint32_t>(twos[0], twos[1]), lower<std::uint32_t>(twos[2], twos[3]));
    store_two(2, upper<std::uint32_t>(twos[0], twos[1]), upper<std::uint32_t>(twos[2], twos[3]));
  }

  hn::Vec<Bytes> picks_[parts];
  std::size_t count_;
};

#endif
#if HWY_TARGET <= HWY_AVX2

template <class Cell, std::size_t parts = 1>
HWY_NOINLINE void transpose_cells(const PanelRows rows, std::size_t size, PanelColumns columns,
                                  Code* codes, std::size_t stride) {
  if constexpr (parts * part_bytes<Cell> < panel_width * sizeof(Cell)) {
    if (rows.row_bytes > parts * part_bytes<Cell>) {
      return transpose_cells<Cell, parts + 1>(rows, size, columns, codes, stride);
    }
  }
  Tile<Cell, parts> tiles[panel_width / tile_columns];
  for (std::size_t first = 0; first < columns.size(); first += tile_columns) {
    tiles[first / tile_columns].pick(
        columns.subspan(first, HWY_MIN(columns.size() - first, tile_columns)));
  }
  const bool is_far = size * rows.row_bytes > cached_bytes;
  const bool crosses_lines = cache_line % rows.row_bytes != 0;
  for (std::size_t row = 0; row < size; row += tile_rows) {
    if (is_far && row + rows_ahead + tile_rows <= size) {
      for (std::size_t i = row + rows_ahead; i < row + rows_ahead + tile_rows; ++i) {
        const std::uint8_t* cells = rows.cells + rows.ids[i] * rows.row_bytes;
        prefetch_far(cells);
        if (crosses_lines) prefetch_far(cells + rows.row_bytes - 1);
      }
    }
    const std::uint32_t* ids = rows.ids + row;
    HWY_ALIGN std::uint32_t last_ids[tile_rows];
    if (size - row < tile_rows) {  // Past the last row, row 0 stands in.
      const Tag<std::uint32_t> d;
      WEALD_UNROLL for (std::size_t i = 0; i < tile_rows; i += hn::Lanes(d)) {
        const auto live = live_lanes(d, size - HWY_MIN(size, row + i));
        hn::Store(hn::IfThenElseZero(live, hn::LoadU(d, ids + i)), d, last_ids + i);
      }
      ids = last_ids;
    }
    for (std::size_t first = 0; first < columns.size(); first += tile_columns) {
      tiles[first / tile_columns].write(rows, ids, size - row <= tile_rows / 2,
                                        codes + first * stride + row, stride);
    }
  }
}

inline void transpose(const PanelRows& rows, std::size_t size, PanelColumns columns, Code* codes,
                      std::size_t stride) {
  rows.one_byte ? transpose_cells<std::uint8_t>(rows, size, columns, codes, stride)
                : transpose_cells<Code>(rows, size, columns, codes, stride);
}

#else
inline constexpr auto transpose = nullptr;
#endif

}  // namespace weald::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
