// Datasets whose samples a Python function makes or chooses.
#include "callback.hpp"
#include "waiting.hpp"

#include <cstring>
#include <thread>

namespace tensorloader::python {
namespace {

/// One sample, as a Python function sees it. Python may keep this object, so it gives only copies of the fields, and
/// only until the function returns.
class LentRow {
public:
    /// With `may_wait`, reading a field may wait for workers, which need the GIL.
    LentRow(const ConstRow& row, const Schema& schema, bool may_wait)
        : epoch(row.epoch()), position(row.position()), key(row.rng()()), row_(&row), schema_(&schema),
          may_wait_(may_wait) {}

    void take_back() { row_ = nullptr; }

    nb::bytearray read(Index field) const {
        if (row_ == nullptr || std::this_thread::get_id() != thread_)
            detail::fail({"a row can be read only during the call that it is given to, and on that thread. To keep it, "
                          "use dict(row)."});
        const auto bytes = [&]<class T>(T) { return std::as_bytes(row_->get<T>(field)); };
        const auto find = [&] { return visit_dtype(schema_->at(field).dtype, bytes); };
        const std::span<const std::byte> found = may_wait_ ? without_gil(find) : find();
        return nb::bytearray(found.data(), found.size());
    }

    Index epoch;
    Index position;
    std::uint64_t key; ///< The first number of `row.rng()`, from which the package makes NumPy's generators.

private:
    const ConstRow* row_;
    const Schema* schema_;
    bool may_wait_;
    std::thread::id thread_ = std::this_thread::get_id();
};

/// Returns `function(index, row)`. The caller holds the GIL.
nb::object call_with_row(const nb::object& function, Index index, const LentRow& row) {
    const nb::object lent = nb::cast(row, nb::rv_policy::copy);
    const std::unique_ptr<LentRow, decltype([](LentRow* own) { own->take_back(); })> loan(nb::inst_ptr<LentRow>(lent));
    return call(function.ptr(), index, lent);
}

/// The function returns a list with the bytes of each field, or the reason for rejecting the sample.
///
/// `generate` and `map_rows` could call it too, but would take the GIL for each sample. While another thread runs
/// Python, that takes 5 ms each time. So this takes it once for many samples.
class PythonRows final : public detail::WholeRowDataset {
public:
    /// Makes each sample from its index.
    PythonRows(Index count, Schema fields, nb::handle function)
        : WholeRowDataset(count, std::move(fields)), function_(function) {}

    /// Makes each sample from that of `source`.
    PythonRows(detail::Body source, Schema fields, nb::handle function)
        : WholeRowDataset(source->size, std::move(fields), source->mapped_origin()), source_(std::move(source)),
          function_(function) {}

    void advise(const detail::PagingHint& hint) const override {
        if (source_) source_->advise(hint.about_fields(nullptr));
    }

    std::vector<Index> chunk_starts() const override {
        return source_ ? source_->chunk_starts() : std::vector<Index>();
    }

private:
    void read_whole_rows(std::span<const Index> indices, const detail::RowSet& rows) const override {
        if (!source_) {
            make_rows(indices, rows, rows, 0);
            return;
        }
        const detail::Tile tile(rows, source_->schema, [](std::size_t /*field*/) { return true; });
        for (std::size_t first = 0; first < indices.size(); first += tile.capacity()) {
            const detail::RowSet inputs = tile.rows_from(first);
            source_->read(indices.subspan(first, inputs.size), inputs);
            make_rows(indices, inputs, rows, first);
        }
    }

    /// Makes one of `rows` for each of `inputs`, from `first` on.
    void make_rows(std::span<const Index> indices, const detail::RowSet& inputs, const detail::RowSet& rows,
                   std::size_t first) const {
        const WithGil gil;
        const nb::object function = function_.get();
        for (std::size_t k = first; k < first + inputs.size; ++k) {
            detail::zero_row(rows, k);
            if (rows.is_rejected(k)) continue;
            give_up_if_unwanted();
            try {
                const ConstRow input = Row(inputs, k - first);
                const LentRow lent(input, source_ ? source_->schema : schema, /*may_wait=*/false);
                store(call_with_row(function, indices[k], lent), Row(rows, k));
            } catch (...) {
                rows.note_failure(k, indices[k]);
                throw;
            }
        }
    }

    void store(const nb::object& made, const Row& row) const {
        if (nb::isinstance<nb::str>(made)) {
            row.reject(nb::cast<std::string>(made));
            return;
        }
        for (Index field = 0; field < std::ssize(schema); ++field) {
            const auto given = nb::cast<nb::bytes>(made[field]);
            const auto room_for = [&]<class T>(T) {
                if (!schema[field].shape.is_variable()) return std::as_writable_bytes(row.get<T>(field));
                const Index length = static_cast<Index>(given.size()) / detail::entry_bytes(schema[field]);
                return std::as_writable_bytes(row.resize<T>(field, length));
            };
            const std::span<std::byte> room = visit_dtype(schema[field].dtype, room_for);
            if (room.size() != given.size())
                detail::fail({given.size(), " bytes do not fit ", detail::describe(schema[field]), "."});
            std::copy_n(static_cast<const std::byte*>(given.data()), room.size(), room.data());
        }
    }

    detail::Body source_; ///< It is null if the samples are made from their indices.
    WeakFunction function_;
};

AnyDataset filter_with(const AnyDataset& data, const nb::callable& keeps) {
    const Schema schema = data.schema();
    const auto ask = [&](const ConstRow& row) {
        const WithGil gil;
        return nb::cast<bool>(call_with_row(keeps, row.position(), LentRow(row, schema, /*may_wait=*/true)));
    };
    return without_gil([&] { return filter_rows(data, ask); });
}

} // namespace

void bind_rows(nb::module_& module) {
    nb::class_<LentRow>(module, "LentRow")
        .def("read", &LentRow::read)
        .def_ro("epoch", &LentRow::epoch)
        .def_ro("position", &LentRow::position)
        .def_ro("key", &LentRow::key);
    module.def("generate", [](Index size, const Schema& schema, const nb::callable& function) {
        return detail::make_dataset<PythonRows>(size, schema, function);
    });
    module.def("map_rows", [](const AnyDataset& data, const Schema& schema, const nb::callable& function) {
        return detail::make_dataset<PythonRows>(detail_body(data), schema, function);
    });
    module.def("filter_rows", filter_with);
}

} // namespace tensorloader::python
