// Defines the entry point of rename.hpp.
#pragma once

#include <tensorloader/dataset/chosen_fields.hpp>
#include <tensorloader/dataset/rename.hpp>

namespace tensorloader::detail {

TENSORLOADER_ENTRY AnyDataset make_renamed(const Body& source, const std::string& old_name,
                                           const std::string& new_name) try {
    Schema fields = source->schema;
    const std::size_t renamed = source->field_named(old_name, "rename");
    if (new_name != old_name && find_field(fields, new_name) >= 0)
        fail({"rename: there is a field \"", new_name,
              "\" already. Rename that one first, or leave it out with select."});
    fields[renamed].name = new_name;
    std::vector<std::size_t> all(fields.size());
    for (std::size_t field = 0; field < all.size(); ++field) all[field] = field;
    return make_dataset<ChosenFields>(source, std::move(all), std::move(fields));
} catch (...) {
    rethrow_as_error("rename");
}

} // namespace tensorloader::detail
