#include "kernels/edge_map.hpp"

#include <cstring>

namespace lpr::kernels::LPR_TARGET {
namespace {

using Byte = std::uint8_t;

inline Byte larger(Byte a, Byte b) { return a > b ? a : b; }
inline Byte one_longer(Byte length) { return static_cast<Byte>((length < 254 ? length : Byte{254}) + 1); }

// All that earlier rows decide, which is independent from pixel to pixel. `waiting` marks the few pixels that
// also continue an edge of their own row; `back` points to the side of that row which is scanned first.
void extend_from_rows(const Byte* edges, const Byte* last, const Byte* earlier, std::ptrdiff_t back,
                      int width, Byte* __restrict lengths, Byte* __restrict waiting) {
  for (std::ptrdiff_t x = 0; x < width; ++x) {
    const Byte touching = larger(larger(last[x - 1], last[x]), last[x + 1]);
    const Byte across_gap =
        larger(larger(larger(earlier[x - 1], earlier[x]), earlier[x + 1]), larger(last[x - 2], last[x + 2]));
    const Byte beside = edges[x + back], beyond = edges[x + 2 * back];
    const Byte length = one_longer((touching | beside) ? touching : across_gap);
    const Byte in_row = beside | (touching ? Byte{0} : beyond);
    lengths[x] = edges[x] ? length : Byte{0};
    waiting[x] = (edges[x] != 0) & (in_row != 0);
  }
}

}  // namespace

void scan_lengths(const ScanJob& job) {
  const int back = job.backward ? 1 : -1;
  extend_from_rows(job.edges, job.last, job.earlier, back, job.width, job.lengths, job.waiting);
  int count = 0;
  for (int x = 0; const void* found = std::memchr(job.waiting + x, 1, job.width - x); ++x) {
    job.columns[count++] = x = static_cast<int>(static_cast<const Byte*>(found) - job.waiting);
  }
  for (int i = 0; i < count; ++i) {
    Byte* length = job.lengths + job.columns[job.backward ? count - 1 - i : i];
    *length = larger(*length, one_longer(length[back] ? length[back] : length[2 * back]));
  }
}

void keep_lengths(const Byte* backward, int width, int shortest, int longest, Byte* __restrict forward) {
  const auto least = static_cast<std::int16_t>(shortest), most = static_cast<std::int16_t>(longest);
  for (int x = 0; x < width; ++x) {
    const auto both = static_cast<std::int16_t>(forward[x] + backward[x]);
    forward[x] = (both >= least) & (both <= most);
  }
}

std::uint32_t row_total(const std::int16_t* values, int count) {
  std::uint32_t total = 0;
  for (int x = 0; x < count; ++x) total += static_cast<std::uint16_t>(values[x]);
  return total;
}

std::int16_t row_maximum(const std::int16_t* values, int count) {
  std::int16_t most = 0;
  for (int x = 0; x < count; ++x) most = values[x] > most ? values[x] : most;
  return most;
}

}  // namespace lpr::kernels::LPR_TARGET
