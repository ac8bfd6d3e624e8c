#include "split/node_codes.h"

#include <numeric>

namespace weald {

NodeCodes::NodeCodes(const CodedTable& table) : table_(table), columns_(table.width()) {
  std::iota(in_order_.begin(), in_order_.end(), 0);
}

CodeColumns NodeCodes::columns(Features features) {
  fetched_ = features;
  const std::size_t stride = round_up(rows_.size(), kernels::row_block);
  Code* codes = codes_.reserve(features.size() * stride + kernels::row_block);
  table_.fetch(features, rows_, {codes, stride, 1}, scratch_);
  for (std::size_t i = 0; i < features.size(); ++i) columns_[i] = codes + i * stride;
  return {columns_.data(), features.size()};
}

const Code* NodeCodes::fetch_alone(std::uint32_t feature) {
  lone_feature_ = feature;
  return columns({&lone_feature_, 1}).front();
}

NodeCodes::Panel NodeCodes::panel(Features features) {
  Panel panel{table_.only_panel(), features};
  if (panel.rows.cells != nullptr) {
    panel.rows.ids = rows_.data();
  } else {
    fetched_ = {};
    Code* codes = codes_.reserve(features.size() * rows_.size() + kernels::panel_width);
    table_.fetch(features, rows_, {codes, 1, features.size()}, scratch_);
    panel = {{reinterpret_cast<const std::uint8_t*>(codes), features.size() * sizeof(Code)},
             {in_order_.data(), features.size()}};
  }
  for (const std::uint32_t column : panel.columns) panel.rows.wanted |= std::uint64_t{1} << column;
  return panel;
}

}  // namespace weald
