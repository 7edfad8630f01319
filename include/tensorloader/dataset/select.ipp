// Defines the entry point of select.hpp.
#pragma once

#include <tensorloader/dataset/chosen_fields.hpp>
#include <tensorloader/dataset/select.hpp>

namespace tensorloader::detail {

TENSORLOADER_ENTRY AnyDataset make_selection(const Body& source, const std::vector<std::string>& names) try {
    if (names.empty()) fail({"select: the list is empty. Give one or more of ", list_names(source->schema), "."});
    std::vector<std::size_t> chosen;
    Schema fields;
    for (const std::string& name : names) {
        if (find_field(fields, name) >= 0) fail({"select: \"", name, "\" is listed twice. Give each field once."});
        chosen.push_back(source->field_named(name, "select"));
        fields.push_back(source->schema[chosen.back()]);
    }
    return make_dataset<ChosenFields>(source, std::move(chosen), std::move(fields));
} catch (...) {
    rethrow_as_error("select");
}

} // namespace tensorloader::detail
