// The columns of an RNTuple, and their readers.
#pragma once

#include <tensorloader/ext/root/branch_reader.hpp>

#include <ROOT/RNTupleDescriptor.hxx>
#include <ROOT/RNTupleReader.hxx>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail::table {

/// Calls `function` with a zero of the type of that name. It returns false for any type but a number.
template <std::invocable<float> Function> bool visit_ntuple_type(std::string_view name, Function function) {
    const auto is = [&](std::string_view other, auto zero) {
        if (name == other) function(zero);
        return name == other;
    };
    return is("bool", bool{}) || is("char", char{}) || is("float", float{}) || is("double", double{}) ||
           is("std::int8_t", std::int8_t{}) || is("std::uint8_t", std::uint8_t{}) ||
           is("std::int16_t", std::int16_t{}) || is("std::uint16_t", std::uint16_t{}) ||
           is("std::int32_t", std::int32_t{}) || is("std::uint32_t", std::uint32_t{}) ||
           is("std::int64_t", std::int64_t{}) || is("std::uint64_t", std::uint64_t{});
}

/// A field with no subfields, as a column.
struct NtupleLeaf {
    Column column{};
    ROOT::DescriptorId_t id = 0;
    std::optional<ROOT::DescriptorId_t> collection{}; ///< The field above it whose length varies.
    std::string type{};
    bool counts_items = false; ///< Whether it is the length of some collection, and has no values of its own.
};

template <class T>
requires std::is_arithmetic_v<T>
class NumberField final : public BranchReader {
public:
    NumberField(ROOT::RNTupleReader& ntuple, const NtupleLeaf& leaf)
        : BranchReader(leaf.column), view_(ntuple.GetView<T>(leaf.id)), width_(leaf.column.width()) {
        if (leaf.collection) collection_.emplace(ntuple.GetCollectionView(*leaf.collection));
    }

    void read(Index entry) override {
        if (!collection_) {
            for (Index i = 0; i < width_; ++i) add_numbers(&view_(entry * width_ + i), 1);
            end_row(width_);
            return;
        }
        Index count = 0;
        for (const ROOT::RNTupleLocalIndex item : collection_->GetCollectionRange(entry)) {
            for (Index i = 0; i < width_; ++i)
                add_numbers(&view_(ROOT::RNTupleLocalIndex(item.GetClusterId(), item.GetIndexInCluster() * width_ + i)),
                            1);
            count += width_;
        }
        end_row(count);
    }

private:
    ROOT::RNTupleView<T> view_;
    std::optional<ROOT::RNTupleCollectionView> collection_;
    Index width_;
};

class CountField final : public BranchReader {
public:
    CountField(ROOT::RNTupleReader& ntuple, const NtupleLeaf& leaf)
        : BranchReader(leaf.column), view_(ntuple.GetView<ROOT::RNTupleCardinality<std::uint64_t>>(leaf.id)) {}

    void read(Index entry) override {
        const std::uint64_t count = view_(entry);
        add_numbers(&count, 1);
        end_row(1);
    }

private:
    ROOT::RNTupleView<ROOT::RNTupleCardinality<std::uint64_t>> view_;
};

class StringField final : public BranchReader {
public:
    StringField(ROOT::RNTupleReader& ntuple, const NtupleLeaf& leaf)
        : BranchReader(leaf.column), view_(ntuple.GetView<std::string>(leaf.id)) {}

    void read(Index entry) override { add_string_row(view_(entry)); }

private:
    ROOT::RNTupleView<std::string> view_;
};

/// The reader must not outlive the leaf.
inline std::unique_ptr<BranchReader> make_reader(ROOT::RNTupleReader& ntuple, const NtupleLeaf& leaf) {
    if (leaf.column.has_words()) return std::make_unique<StringField>(ntuple, leaf);
    if (leaf.counts_items) return std::make_unique<CountField>(ntuple, leaf);
    std::unique_ptr<BranchReader> reader;
    visit_ntuple_type(leaf.type, [&]<class T>(T) { reader = std::make_unique<NumberField<T>>(ntuple, leaf); });
    return reader;
}

/// Adds the leaves at and below a field. `leaf` has what is known from the fields above it.
inline void add_leaves(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& field, NtupleLeaf leaf,
                       std::vector<NtupleLeaf>& leaves) {
    Column& column = leaf.column;
    leaf.id = field.GetId();
    leaf.type = field.GetTypeName();
    // The one subfield of an array or a collection adds nothing to the name.
    const bool is_member =
        ntuple.GetFieldDescriptor(field.GetParentId()).GetStructure() == ROOT::ENTupleStructure::kRecord;
    if (is_member) column.name += (column.name.empty() ? "" : ".") + field.GetFieldName();

    const bool is_scalar = column.shape.rank() == 0;
    const bool has_subfields = !field.GetLinkIds().empty();
    bool goes_down = field.GetStructure() == ROOT::ENTupleStructure::kRecord;
    if (field.GetNRepetitions() > 0 && has_subfields && column.shape.rank() < Shape::max_rank - 1) {
        column.shape = with_inner_axis(column.shape, static_cast<Index>(field.GetNRepetitions()));
        goes_down = true;
    } else if (field.GetStructure() == ROOT::ENTupleStructure::kCollection && is_scalar) {
        column.shape = {variable};
        leaf.collection = field.GetId();
        goes_down = true;
    }
    if (goes_down) {
        for (const ROOT::RFieldDescriptor& subfield : ntuple.GetFieldIterable(field))
            add_leaves(ntuple, subfield, leaf, leaves);
        return;
    }

    if (leaf.type == "std::string" && is_scalar) {
        column.kind = Kind::text;
    } else if (leaf.type.starts_with("ROOT::RNTupleCardinality") && is_scalar) {
        column.dtype = DType::u64;
        leaf.counts_items = true;
    } else if (!visit_ntuple_type(leaf.type, [&]<class T>(T) { column.dtype = root_dtype<T>(); })) {
        column.kind = Kind::unsupported;
        column.note = join({is_scalar ? "of the type " : "a list of ", leaf.type.empty() ? "lists" : leaf.type});
    }
    leaves.push_back(leaf);
}

} // namespace tensorloader::detail::table
