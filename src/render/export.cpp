#include "render/choices.h"
#include "render/exports.h"
#include "weald/render.h"

namespace weald {

ExportFormat parse_export_format(std::string_view name) {
  return choose<ExportFormat>("to", name, {"json", "sql", "c", "python"});
}

std::string export_model(const Model& model, ExportFormat format, const ExportOptions& options) {
  if (format == ExportFormat::sql) return export_sql(model, options.name.value_or("data"));
  if (format == ExportFormat::c) return export_c(model, options.name.value_or("weald"));
  if (options.name) throw OptionError("name", "applies only to SQL and C");
  return format == ExportFormat::json ? export_json(model) : export_python(model);
}

}  // namespace weald
