// One Parquet file, read through whichever pyarrow is installed. A module that linked to Arrow's libraries would work
// with only the version that it was built with.
#pragma once

#include "callback.hpp"

#include <tensorloader/io/parquet/check_marks.hpp>
#include <tensorloader/io/parquet/row_groups.hpp>

namespace tensorloader::python {

/// Moves a struct of Arrow's C interface out of the capsule of that name.
template <detail::table::ArrowStruct T> void take_from_capsule(nb::handle capsule, const char* name, T& to) {
    auto* held = static_cast<T*>(PyCapsule_GetPointer(capsule.ptr(), name));
    if (held == nullptr) throw_raised();
    to = *held;
    held->release = nullptr;
}

/// It calls a ParquetFile of the package's _parquet.py.
class PyarrowFile final : public detail::table::RowGroups {
public:
    PyarrowFile(const SharedObject& file_class, const std::string& path) {
        detail::table::check_parquet_marks(detail::OpenFile(path.c_str()));
        detail::table::Owned<ArrowSchema> schema;
        const WithGil gil;
        file_ = share(call(file_class.get()).ptr());
        take_from_capsule(ask("open", path), "arrow_schema", schema.value);
        set_schema(schema.value);
    }

private:
    /// A method that returns text has failed, and that is pyarrow's message. The caller holds the GIL.
    template <class... Arguments> nb::object ask(const char* method, const Arguments&... arguments) const {
        nb::object answer = call(nb::getattr(file_.get(), method).ptr(), arguments...);
        if (nb::isinstance<nb::str>(answer)) detail::fail({"Arrow cannot read it: ", nb::cast<std::string>(answer)});
        return answer;
    }

    std::vector<Index> rows_in_groups() override {
        const WithGil gil;
        return nb::cast<std::vector<Index>>(ask("rows_in_groups"));
    }

    detail::table::StoredColumn stored_column(int group, int leaf) override {
        const WithGil gil;
        const nb::object stored = ask("stored_column", group, leaf);
        return {.values = nb::cast<Index>(stored["values"]),
                .compressed_bytes = nb::cast<Index>(stored["compressed_bytes"]),
                .plain_bytes = nb::cast<Index>(stored["plain_bytes"]),
                .has_dictionary = nb::cast<bool>(stored["has_dictionary"]),
                .is_nullable = nb::cast<bool>(stored["is_nullable"]),
                .is_in_list = nb::cast<bool>(stored["is_in_list"]),
                .null_count = nb::cast<std::optional<Index>>(stored["null_count"])};
    }

    Index mean_word_bytes(int group, int leaf) override {
        const WithGil gil;
        return nb::cast<Index>(ask("mean_word_bytes", group, leaf));
    }

    void decode(int group, const std::vector<int>& leaves, Index batch_rows, detail::DecodingMemory& /*memory*/,
                const TakeBatch& take) override {
        const WithGil gil;
        ask("start", group, leaves, batch_rows);
        while (true) {
            const nb::object capsules = ask("next_batch");
            if (capsules.is_none()) return;
            detail::table::Owned<ArrowSchema> schema;
            detail::table::Owned<ArrowArray> array;
            take_from_capsule(capsules[0], "arrow_schema", schema.value);
            take_from_capsule(capsules[1], "arrow_array", array.value);
            const WithoutGil released;
            take(schema.value, array.value);
        }
    }

    SharedObject file_;
};

} // namespace tensorloader::python
