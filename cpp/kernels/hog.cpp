// Each lane is one cell, and a strip of kLanes cells moves down the image. The Gaussian belongs to the
// block, so cells cannot share one histogram; but the spatial weights are separable. Votes are filtered
// along y, then along x, which is exact.
#include "kernels/hog_blocks.hpp"

namespace lpr::kernels::LPR_TARGET {
namespace {

constexpr int kStripBlocks = kLanes - 1;  // a block also needs the cell in the next lane

struct Gradient {
  Floats x, y;
};

template <int Cell>
class Strip {
 public:
  Strip(const HogJob& job, int strip) : job_(job), first_block_(strip * kStripBlocks) {
    for (int side = 0; side < 2; ++side) {
      for (int p = 0; p < 2 * Cell; ++p) weights_[side][p] = splat(job.weights[side][p]);
    }
    // The lane after the last is loaded and then dropped; it must not be a slow denormal.
    store(columns_[job.bins + 1][0][0], splat(0.0f));
    std::memset(upper_, 0, (job.bins + 1) * sizeof upper_[0]);
  }

  void describe(int first_row, int end_row) {
    const std::uint8_t* top = job_.pixels + first_row * Cell * job_.stride + first_block_ * Cell;
    load_row(top - job_.stride, light_[Cell]);
    load_row(top, light_[Cell + 1]);
    for (int row = first_row; row <= end_row; ++row, top += Cell * job_.stride) {
      for (int x = 1; x <= Cell; ++x) light_[0][x] = light_[Cell][x];
      for (int x = 0; x < Cell + 2; ++x) light_[1][x] = light_[Cell + 1][x];
      for (int y = 1; y <= Cell; ++y) load_row(top + y * job_.stride, light_[y + 1]);
      find_gradients();
      for (int x = 0; x < Cell; ++x) vote_column(x);
      if (row > first_row) finish_blocks(row - 1);
    }
  }

 private:
  // Gamma-corrected pixels -1 to Cell of every cell.
  static void load_row(const std::uint8_t* pixels, Floats* light) {
    for (int x = 0; x < Cell + 2; x += 4) {
      Ints words;
      if constexpr (Cell == 4) {
        words = load_ints(pixels + x - 1);
      } else {
        std::int32_t gathered[kLanes];
        for (int lane = 0; lane < kLanes; ++lane)
          std::memcpy(gathered + lane, pixels + lane * Cell + x - 1, 4);
        words = load_ints(gathered);
      }
      for (int i = 0; i < 4 && x + i < Cell + 2; ++i) light[x + i] = sqrt(to_floats(byte_of(words, i)));
    }
  }

  // Sum over pixels From to To of a block. A cell gets nothing from the far quarter of the block.
  template <int From, int To, class Value>
  Floats filter(int side, Value value) const {
    Floats total = weights_[side][From] * value(From);
    for (int p = From + 1; p < To; ++p) total = total + weights_[side][p] * value(p);
    return total;
  }

  // Three short loops, not one long one: the CPU overlaps their iterations, which it cannot do with a chain
  // of 70 cycles.
  void find_gradients() {
    const Floats bins = splat(static_cast<float>(job_.bins));
    Gradient gradients[Cell * Cell];
    for (int x = 0; x < Cell; ++x) {
      for (int y = 0; y < Cell; ++y) {
        const Floats gx = light_[y + 1][x + 2] - light_[y + 1][x],
                     gy = light_[y + 2][x + 1] - light_[y][x + 1];
        magnitude_[x * Cell + y] = sqrt(gx * gx + gy * gy);
        gradients[x * Cell + y] = {gx, gy};
        position_[x * Cell + y] = octant_tangent(gx, gy);
      }
    }
    for (Floats& position : position_) position = octant_half_turns(position);
    for (int i = 0; i < Cell * Cell; ++i) {
      const Floats position =
          unfold_octant(position_[i], gradients[i].x, gradients[i].y) * bins - splat(0.5f);
      position_[i] = magnitude_[i] * if_less(position, splat(0.0f), position + bins, position);
    }
  }

  // One column of pixels is the lower half of one row of blocks and the upper half of the next.
  // Plane k takes the part of each magnitude that lies past the centre of bin k - 1, which is cheaper than
  // the vote for one bin. The votes are the differences of neighbouring planes.
  void vote_column(int x) {
    Floats magnitude[Cell], rest[Cell], past[Cell];
    for (int y = 0; y < Cell; ++y) {
      past[y] = magnitude[y] = magnitude_[x * Cell + y];
      rest[y] = position_[x * Cell + y];
    }
    const auto in_upper = [&](int p) { return past[p]; };
    const auto in_lower = [&](int p) { return past[p - Cell]; };
    for (int plane = 0, bins = job_.bins; plane <= bins; ++plane) {
      store(columns_[plane][0][x], upper_[plane][0][x] + filter<Cell, 3 * Cell / 2>(0, in_lower));
      store(columns_[plane][1][x], upper_[plane][1][x] + filter<Cell, 2 * Cell>(1, in_lower));
      upper_[plane][0][x] = filter<0, Cell>(0, in_upper);
      upper_[plane][1][x] = filter<Cell / 2, Cell>(1, in_upper);
      for (int y = 0; y < Cell; ++y) {
        past[y] = min(rest[y], magnitude[y]);
        rest[y] = rest[y] - past[y];
      }
    }
  }

  void finish_blocks(int row) {
    const int bins = job_.bins, depth = 4 * bins;
    Floats planes[kMaxHogBins + 1][4], block[4 * kMaxHogBins];
    for (int plane = 0; plane <= bins; ++plane) {
      for (int side = 0; side < 2; ++side) {
        const auto column = [&](int p) { return load(&columns_[plane][side][p % Cell][0] + p / Cell); };
        planes[plane][2 * side] = filter<0, 3 * Cell / 2>(0, column);
        planes[plane][2 * side + 1] = filter<Cell / 2, 2 * Cell>(1, column);
      }
    }
    // What lies past the last bin wraps round to the first.
    for (int cell = 0; cell < 4; ++cell) planes[0][cell] = planes[0][cell] + planes[bins][cell];
    Floats energy = splat(0.0f);
    for (int bin = 0; bin < bins; ++bin) {
      Floats squares[4];
      for (int cell = 0; cell < 4; ++cell) {
        const Floats votes = block[cell * bins + bin] = planes[bin][cell] - planes[bin + 1][cell];
        squares[cell] = votes * votes;
      }
      energy = energy + ((squares[0] + squares[1]) + (squares[2] + squares[3]));
    }
    const Floats norm = sqrt(energy) + splat(0.1f * static_cast<float>(depth));
    const Floats gain = splat(1.0f) / (clip_block(block, depth, norm) + splat(0.001f) * norm);
    const int remaining = job_.block_columns - first_block_;
    const int count = remaining < kStripBlocks ? remaining : kStripBlocks;
    const std::ptrdiff_t start = (std::ptrdiff_t{row} * job_.block_columns + first_block_) * depth;
    if (job_.values) {
      store_values(block, depth, gain, count, job_.values + start);
    } else {
      store_codes(block, depth, gain, count, job_.codes + start);
    }
  }

  const HogJob& job_;
  const int first_block_;
  Floats weights_[2][2 * Cell];
  Floats light_[Cell + 2][Cell + 2];        // one row of cells, with a border of one pixel
  Floats magnitude_[Cell * Cell];           // column by column
  Floats position_[Cell * Cell];            // in bins from the first bin's centre, times the magnitude
  Floats upper_[kMaxHogBins + 1][2][Cell];  // [plane][cell row][x]: votes from a block's upper half
  float columns_[kMaxHogBins + 2][2][Cell][kLanes];  // the same for the whole block
};

}  // namespace

int hog_strip_width() { return kStripBlocks; }

void hog_strip(const HogJob& job, int strip, int first_row, int end_row) {
  if (job.cell == 4) {
    Strip<4>(job, strip).describe(first_row, end_row);
  } else {
    Strip<8>(job, strip).describe(first_row, end_row);
  }
}

}  // namespace lpr::kernels::LPR_TARGET
