// The readers of tables: CSV, Arrow, Parquet and ROOT.
#include "options.hpp"
#include "pyarrow_file.hpp"
#include "waiting.hpp"

#include <tensorloader/ext/arrow.hpp>
#include <tensorloader/ext/root.hpp>
#include <tensorloader/io/csv.hpp>
#include <tensorloader/io/parquet/open_row_groups.hpp>

namespace tensorloader::python {
namespace {

TableOptions table_options(const nb::kwargs& given) {
    TableOptions options;
    read_option(given, "fields", options.fields);
    read_option(given, "missing", options.missing);
    read_option(given, "fill", options.fill);
    read_option(given, "categories", options.categories);
    read_option(given, "cache", options.cache);
    read_option(given, "columns", options.columns);
    return options;
}

/// The stream's producer may run Python code that belongs on the caller's thread, so it is not read aside.
AnyDataset from_arrow_capsule(nb::handle capsule, const TableOptions& options) {
    detail::table::Owned<ArrowArrayStream> stream;
    take_from_capsule(capsule, "arrow_array_stream", stream.value);
    return without_gil([&] { return from_arrow(&stream.value, options); });
}

AnyDataset open_with_pyarrow(const Paths& files, const TableOptions& options, nb::handle file_class) {
    const auto open = [held = share(file_class.ptr())](const std::string& path) {
        return std::make_unique<PyarrowFile>(held, path);
    };
    return aside([=] { return detail::table::open_row_groups(files, options, open); });
}

#ifdef WITH_CSV
CsvTable open_csv_files(const Paths& files, const nb::kwargs& given) {
    CsvOptions options;
    read_option(given, "label", options.label);
    read_option(given, "weight", options.weight);
    read_option(given, "features", options.features);
    read_option(given, "ignore", options.ignore);
    read_option(given, "categorical", options.categorical);
    read_option(given, "like", options.like);
    read_option(given, "missing", options.missing);
    read_option(given, "fill", options.fill);
    read_option(given, "unknown_is_missing", options.unknown_is_missing);
    read_option(given, "missing_words", options.missing_words);
    read_option(given, "label_type", options.label_type);
    read_option(given, "separator", options.separator);
    read_option(given, "decimal", options.decimal);
    read_option(given, "header", options.header);
    read_option(given, "skip_lines", options.skip_lines);
    read_option(given, "threads", options.threads);
    read_option(given, "ignore_case", options.ignore_case);
    read_option(given, "fields", options.fields);
    return aside([=] { return open_csv(files, options); });
}

void bind_csv(nb::module_& module, nb::class_<CsvLayout>& layout) {
    layout.def("to_string", &CsvLayout::to_string, "Lines of text that every later release reads.")
        .def_static(
            "parse", [](const std::string& text) { return CsvLayout::parse(text); }, nb::arg("text"),
            "Reads what to_string wrote.")
        .def(
            "save", [](const CsvLayout& self, const Path& path) { run_aside([=] { self.save(path); }); },
            nb::arg("path"), "Writes to_string() through a temporary file and a rename.")
        .def_static(
            "load", [](const Path& path) { return aside([=] { return CsvLayout::load(path); }); }, nb::arg("path"),
            "Reads what save wrote.");
    nb::class_<CsvTable, AnyDataset>(module, "CsvTable")
        .def("layout", &CsvTable::layout)
        .def("missing_cells", &CsvTable::missing_cells)
        .def("dropped_rows", &CsvTable::dropped_rows)
        .def("strings", &CsvTable::strings);
    module.def("open_csv", open_csv_files);
}
#endif

nb::class_<CsvLayout> bind_csv_layout(nb::module_& module) {
    nb::class_<CsvColumn>(module, "CsvColumn", "One column of a CSV file. Code i of a text column is categories[i].")
        .def_ro("name", &CsvColumn::name)
        .def_ro("number", &CsvColumn::number)
        .def_ro("categories", &CsvColumn::categories)
        .def_ro("missing", &CsvColumn::missing);
    nb::class_<CsvField>(module, "CsvField", "The columns behind one of open_csv's fields.")
        .def_ro("name", &CsvField::name)
        .def_ro("columns", &CsvField::columns)
        .def_ro("dtype", &CsvField::dtype);
    return nb::class_<CsvLayout>(module, "CsvLayout", "The columns behind a table's fields, for open_csv's like.")
        .def_ro("features", &CsvLayout::features)
        .def_ro("label", &CsvLayout::label)
        .def_ro("weight", &CsvLayout::weight)
        .def_ro("label_type", &CsvLayout::label_type)
        .def_ro("columns", &CsvLayout::columns)
        .def_ro("fields", &CsvLayout::fields);
}

} // namespace

void bind_tables(nb::module_& module) {
    nb::class_<ColumnKey>(module, "ColumnKey").def(nb::init<std::string>()).def(nb::init<Index>());
    nb::class_<TableField>(module, "TableField").def(nb::init<std::string, std::vector<ColumnKey>, DType>());
    const nb::class_<TableOptions> options(module, "TableOptions");
    module.def("table_options", table_options);
    module.def("categories", categories);
    module.def("from_arrow", from_arrow_capsule);
    module.def("open_parquet", open_with_pyarrow);
    [[maybe_unused]] nb::class_<CsvLayout> layout = bind_csv_layout(module);
#ifdef WITH_CSV
    bind_csv(module, layout);
#endif
#ifdef WITH_ROOT
    module.def("open_root", [](const Paths& files, const std::string& name, const TableOptions& chosen) {
        return aside([=] { return open_root(files, name, chosen); });
    });
#endif
}

} // namespace tensorloader::python
