// One pass over one field of a dataset, in order and on workers.
#pragma once

#include <tensorloader/core/progress.hpp>
#include <tensorloader/dataset/select.hpp>
#include <tensorloader/loader/data_loader.hpp>
#include <tensorloader/loader/pass_options.hpp>

namespace tensorloader::detail {

/// Whether a pass can take a variable field, as entries without regard to their samples.
enum class VariableField { refused, as_entries };

/// A pass over one field, which is found by its name.
class FieldPass {
public:
    /// `caller` is named in errors and in reports of progress.
    FieldPass(const AnyDataset& data, std::string_view name, const char* caller,
              VariableField variable_field = VariableField::refused)
        : data_(only(detail_body(data), name, caller)), field_(data_.schema()[0]),
          is_variable_(field_.shape.is_variable()), caller_(caller) {
        if (variable_field == VariableField::refused) require_fixed(field_, caller);
        if (is_variable_) field_ = entry_of(field_);
    }

    Index size() const { return data_.size(); }
    bool is_variable() const { return is_variable_; }
    /// One of the rows that `run` gives: a sample, or an entry of a variable field.
    const Field& field() const { return field_; }

    /// Calls `function(rows, count)` with some packed rows at a time.
    template <std::invocable<const std::byte*, Index> Function> void run(Function function) const {
        ProgressReport report(caller_, "samples", size());
        for (auto& batch : DataLoader(data_, pass_options(*detail_body(data_)))) {
            const FieldView view = batch.field(field_.name);
            function(static_cast<const std::byte*>(view.data), view.shape[0]);
            report.advance(batch.size());
        }
        report.finish();
    }

private:
    static AnyDataset only(const Body& data, std::string_view name, const char* caller) {
        const std::size_t field = data->field_named(name, caller);
        return make_selection(data, {data->schema[field].name});
    }

    AnyDataset data_;
    Field field_;
    bool is_variable_;
    const char* caller_;
};

} // namespace tensorloader::detail
