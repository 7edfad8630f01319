// One batch, as the caller holds it.
#pragma once

#include <tensorloader/arch/cpu/cpu.hpp>
#include <tensorloader/loader/lease.hpp>

namespace tensorloader {

/// What a batch has of one field. Only a variable field has the last two, which are i32.
enum class FieldPart { values, offsets, lengths };

/// One field of a batch, for code that learns its type at run time. It is valid while the batch lives.
struct FieldView {
    void* data = nullptr; ///< The elements, in row-major order.
    DType dtype = DType::f32;
    Shape shape{};   ///< As `Batch::get` has it.
    int device = -1; ///< The CUDA device that `data` is on, or -1 for the host.
};

namespace detail {

/// `caller` is named in errors.
inline std::size_t field_named(const Lease& lease, std::string_view name, const char* caller) {
    const Schema& fields = lease.schema();
    const Index field = find_field(fields, name);
    if (field < 0) fail({caller, ": there is no field \"", name, "\". The batch has ", list_names(fields), "."});
    return static_cast<std::size_t>(field);
}

inline const SequenceOutput& sequences_named(const Lease& lease, std::string_view name, const char* caller) {
    const std::size_t field = field_named(lease, name, caller);
    const SequenceOutput* found = lease.buffers().sequences_of(field);
    if (found == nullptr)
        fail({caller, ": ", describe(lease.schema()[field]),
              " has a fixed shape in the loader's dataset, so its rows have no lengths or offsets."});
    return *found;
}

inline FieldView view_field(const Lease& lease, std::string_view name, FieldPart part, const char* caller) {
    const Index rows = lease.info().size;
    const int device = lease.buffers().gpu;
    if (part == FieldPart::offsets)
        return {sequences_named(lease, name, caller).offsets, DType::i32, {rows + 1}, device};
    if (part == FieldPart::lengths) return {sequences_named(lease, name, caller).lengths, DType::i32, {rows}, device};
    const Schema& fields = lease.schema();
    const std::size_t field = field_named(lease, name, caller);
    return {.data = lease.buffers().outputs[field],
            .dtype = fields[field].dtype,
            .shape = lease.buffers().shape_of(fields, field, rows),
            .device = device};
}

[[noreturn]] TENSORLOADER_COLD inline void fail_get(const Schema& schema, std::string_view name, DType asked) {
    const std::string call = join({"batch.get<", facts(asked).cpp_name, ">(\"", name, "\"): "});
    const Index field = find_field(schema, name);
    if (field < 0) fail({call, "there is no such field. The batch has ", list_names(schema), "."});
    const DType found = schema[field].dtype;
    fail({call, "the field is ", to_string(found), ". Ask for ", facts(found).cpp_name, ", or add on(\"", name,
          "\", cast(DType::", to_string(asked), "))."});
}

/// Returns the memory of a batch's field and sets `shape` to its shape. It throws unless the field has this type.
__attribute__((noinline)) inline std::byte* find_output(const Lease& lease, std::string_view name, DType type,
                                                        Shape& shape) {
    const Schema& fields = lease.schema();
    const Index field = find_field(fields, name);
    if (field < 0 || fields[field].dtype != type) fail_get(fields, name, type);
    // A fixed shape is written in place, which saves a tenth of the time that a small batch's delivery takes.
    if (fields[field].shape.is_variable())
        shape = lease.buffers().shape_of(fields, field, lease.info().size);
    else
        detail_set_with_first_axis(shape, lease.info().size, fields[field].shape);
    return lease.buffers().outputs[field];
}

} // namespace detail

/// A lease on one slot of the ring. Its memory is never rewritten while it lives, and it may outlive the loader.
template <Architecture Arch = Cpu> class Batch {
public:
    /// TensorView on the host, DeviceView on a device. Clang 14 crashes on `View<std::int32_t>` if T is constrained.
    template <class T> using View = typename detail::ArchTraits<Arch>::template View<T>;

    /// Holds nothing, like a batch that was moved from. Assigning one releases a batch.
    Batch() = default;
    explicit Batch(detail::Lease lease) : lease_(std::move(lease)) {}

    /// A field, with the rows as its first axis. A variable field that is not padded has its rows end to end instead.
    /// The view is writable, and never aliases the dataset.
    template <Element T> View<T> get(std::string_view name) const& {
        Shape shape;
        std::byte* data = detail::find_output(held(), name, dtype_of<T>, shape);
        return {reinterpret_cast<T*>(data), shape};
    }

    /// A view of a temporary batch would outlive its lease. Give the batch a name first.
    template <Element T> View<T> get(std::string_view name) const&& = delete;

    /// Where each row of a variable field starts when they lie end to end, and then their total. Padding does not
    /// count.
    View<std::int32_t> offsets(std::string_view name) const& {
        return {detail::sequences_named(held(), name, "batch.offsets").offsets, Shape{size() + 1}};
    }
    View<std::int32_t> offsets(std::string_view name) const&& = delete;

    /// The entries of each row of a variable field, without padding.
    View<std::int32_t> lengths(std::string_view name) const& {
        return {detail::sequences_named(held(), name, "batch.lengths").lengths, Shape{size()}};
    }
    View<std::int32_t> lengths(std::string_view name) const&& = delete;

    /// The same memory as `get`, `offsets` or `lengths` gives, of whatever type.
    FieldView field(std::string_view name, FieldPart part = FieldPart::values) const& {
        return detail::view_field(held(), name, part, "batch.field");
    }
    FieldView field(std::string_view name, FieldPart part = FieldPart::values) const&& = delete;

    /// The rows, with padding.
    Index size() const { return held().info().size; }
    /// The rows that are not padding. They come first.
    Index valid() const { return held().info().valid; }
    Index epoch() const { return held().info().epoch; }
    /// One sample's fields, after the transforms.
    const Schema& schema() const { return held().schema(); }

    /// The indices of the valid rows, into the dataset that the loader was given.
    std::span<const Index> indices() const& {
        held().buffers().complete_indices();
        return {held().buffers().indices, static_cast<std::size_t>(valid())};
    }
    /// A temporary batch gives a copy, which cannot dangle.
    std::vector<Index> indices() const&& { return {indices().begin(), indices().end()}; }

    /// The rows whose own samples were rejected, in order. For those, `indices()` has the replacements.
    const std::vector<Rejection>& rejected() const& { return held().rejected(); }
    std::vector<Rejection> rejected() const&& { return held().rejected(); }

    /// A copy in memory of its own, which holds no slot.
    Batch clone() const try { return Batch(held().with_copy(held().buffers().clone(schema(), size()))); } catch (...) {
        detail::rethrow_as_error("clone");
    }

    /// A copy in host memory, of a batch on a device. It waits for the work on the batch's stream.
    template <std::same_as<Arch> A = Arch> Batch<Cpu> to_host() const requires(detail::ArchTraits<A>::on_device) {
        return Batch<Cpu>(held().with_copy(detail::ArchTraits<A>::to_host(held().buffers(), schema(), size())));
    }

    /// Lets you use a batch on a device on a further stream too. That stream waits for what is queued on the loader's
    /// so far, and the slot is refilled only after the work that both have when the batch's last holder drops it.
    template <std::same_as<Arch> A = Arch> void use_on(typename detail::ArchTraits<A>::Stream stream) const {
        detail::ArchTraits<A>::use_on(held().buffers(), stream);
    }

    /// For the library's own code.
    friend const detail::Lease& detail_lease(const Batch& batch) { return batch.held(); }

private:
    const detail::Lease& held() const {
        if (!lease_) detail::fail({"this batch is empty: it was moved from, or never given a value."});
        return lease_;
    }

    detail::Lease lease_;
};

} // namespace tensorloader
