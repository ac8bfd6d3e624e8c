#include "split/node_codes.h"

#include <numeric>

#include "base/prefetch.h"

namespace weald {

NodeCodes::NodeCodes(const CodedTable& table)
    : table_(table),
      panel_(table.only_panel()),
      transposes_(panel_.cells != nullptr && kernels_.transpose != nullptr),
      columns_(table.width()) {
  std::iota(in_order_.begin(), in_order_.end(), 0);
}

CodeColumns NodeCodes::columns(Features features) {
  fetched_ = features;
  const std::size_t stride = round_up(rows_.size(), kernels::row_block);
  Code* codes = codes_.reserve(round_up(features.size(), 4) * stride + kernels::row_block);
  if (transposes_ && features.size() > 1) {
    kernels_.transpose(panel_, rows_.size(), features, codes, stride);
  } else {
    table_.fetch(features, rows_, {codes, stride, 1}, scratch_);
  }
  for (std::size_t i = 0; i < features.size(); ++i) columns_[i] = codes + i * stride;
  return {columns_.data(), features.size()};
}

const Code* NodeCodes::fetch_alone(std::uint32_t feature) {
  lone_feature_ = feature;
  if (panel_.cells == nullptr || rows_.size() > rows_ahead)
    return columns({&lone_feature_, 1}).front();
  // For a small node, setting up a fetch would cost more than the cells.
  fetched_ = {};
  Code* codes = codes_.reserve(rows_ahead + kernels::row_block);
  const kernels::PanelRows panel = panel_;
  for (std::size_t row = 0; row < rows_.size(); ++row) codes[row] = panel.code(row, feature);
  return codes;
}

NodeCodes::Panel NodeCodes::panel(Features features) {
  if (panel_.cells != nullptr) {
    std::uint64_t wanted = 0;
    for (const std::uint32_t feature : features) wanted |= std::uint64_t{1} << feature;
    return {{panel_.cells, panel_.row_bytes, panel_.one_byte, rows_.data(), wanted}, features};
  }
  fetched_ = {};
  Code* codes = codes_.reserve(features.size() * rows_.size() + kernels::panel_width);
  table_.fetch(features, rows_, {codes, 1, features.size()}, scratch_);
  return {{.cells = reinterpret_cast<const std::uint8_t*>(codes),
           .row_bytes = features.size() * sizeof(Code),
           .wanted = ~std::uint64_t{0} >> (kernels::panel_width - features.size())},
          in_order(features)};
}

}  // namespace weald
