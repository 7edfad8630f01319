// The columns of a TTree, and their readers.
#pragma once

#include <tensorloader/ext/root/branch_reader.hpp>

#include <TBranch.h>
#include <TBranchElement.h>
#include <TClass.h>
#include <TLeaf.h>
#include <TLeafC.h>
#include <TROOT.h>
#include <TTreeReader.h>
#include <TTreeReaderArray.h>
#include <TTreeReaderValue.h>
#include <TVirtualCollectionProxy.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

namespace tensorloader::detail::table {

/// Calls `function` with a zero of the very C++ type that ROOT wants for the branch. It returns false for other types.
template <std::invocable<float> Function> bool visit_root_type(EDataType type, Function function) {
    switch (type) {
    case kBool_t: function(bool{}); return true;
    case kChar_t: function(char{}); return true;
    case kUChar_t: function(UChar_t{}); return true;
    case kShort_t: function(Short_t{}); return true;
    case kUShort_t: function(UShort_t{}); return true;
    case kCounter:
    case kInt_t: function(Int_t{}); return true;
    case kBits:
    case kUInt_t: function(UInt_t{}); return true;
    case kLong_t: function(Long_t{}); return true;
    case kULong_t: function(ULong_t{}); return true;
    case kLong64_t: function(Long64_t{}); return true;
    case kULong64_t: function(ULong64_t{}); return true;
    case kFloat16_t:
    case kFloat_t: function(Float_t{}); return true;
    case kDouble32_t:
    case kDouble_t: function(Double_t{}); return true;
    default: return false;
    }
}

template <class T>
requires std::is_arithmetic_v<T>
class ScalarBranch final : public BranchReader {
public:
    ScalarBranch(TTreeReader& tree, const Column& column) : BranchReader(column), value_(tree, column.name.c_str()) {}

    void read(Index /*entry*/) override {
        const T* number = value_.Get();
        if (number == nullptr) fail_as_damaged();
        add_numbers(number, 1);
        end_row(1);
    }

private:
    TTreeReaderValue<T> value_;
};

/// An array of a fixed or a counted length, or a collection, in an object's branch.
template <class T>
requires std::is_arithmetic_v<T>
class ArrayBranch final : public BranchReader {
public:
    ArrayBranch(TTreeReader& tree, const Column& column) : BranchReader(column), array_(tree, column.name.c_str()) {}

    void read(Index /*entry*/) override {
        const std::size_t size = array_.GetSize();
        // Until the values have been asked for, ROOT may have read only their count.
        if (size > 0 && array_.GetAddress() == nullptr) fail_as_damaged();
        if (array_.GetReadStatus() == TTreeReaderArray<T>::kReadError) fail_as_damaged();
        for (std::size_t i = 0; i < size; ++i) add_numbers(&array_[i], 1);
        end_row(static_cast<Index>(size));
    }

private:
    TTreeReaderArray<T> array_;
};

/// A leaf of a plain branch, which needs no dictionary and which ROOT reads into a buffer of its own.
class PlainLeaf final : public BranchReader {
public:
    PlainLeaf(TLeaf& leaf, const Column& column) : BranchReader(column), leaf_(leaf), is_text_(column.has_words()) {}

    void read(Index entry) override {
        TLeaf* count = leaf_.GetLeafCount();
        if (count != nullptr && count->GetBranch()->GetEntry(entry, /*getall=*/1) <= 0) fail_as_damaged();
        // ROOT would cut a longer array down to its buffer.
        if (count != nullptr && (count->GetValue() < 0 || count->GetValue() > count->GetMaximum())) fail_as_damaged();
        if (leaf_.GetBranch()->GetEntry(entry, /*getall=*/1) < 0) fail_as_damaged();
        if (is_text_) {
            add_string_row(static_cast<const char*>(leaf_.GetValuePointer()));
            return;
        }
        add_numbers(leaf_.GetValuePointer(), leaf_.GetLen());
        end_row(leaf_.GetLen());
    }

private:
    TLeaf& leaf_;
    bool is_text_;
};

class StringBranch final : public BranchReader {
public:
    StringBranch(TTreeReader& tree, const Column& column) : BranchReader(column), value_(tree, column.name.c_str()) {}

    void read(Index /*entry*/) override {
        const std::string* text = value_.Get();
        if (text == nullptr) fail_as_damaged();
        add_string_row(*text);
    }

private:
    TTreeReaderValue<std::string> value_;
};

/// One leaf of a tree, as a column.
struct TreeLeaf {
    explicit TreeLeaf(TLeaf& given) : leaf(&given), is_plain(given.GetBranch()->IsA() == TBranch::Class()) {
        TBranch& branch = *leaf->GetBranch();
        column.name = branch.GetFullName().Data();
        if (branch.GetNleaves() > 1) column.name += std::string(".") + leaf->GetName();
        TClass* object = nullptr;
        if (is_plain)
            type = plain_type();
        else
            branch.GetExpectedType(object, type);
        const bool is_counted = leaf->GetLeafCount() != nullptr;
        if (leaf->IsA() == TLeafC::Class() || (object == TClass::GetClass<std::string>() && !is_counted)) {
            column.kind = Kind::text;
            return;
        }
        column.shape = is_counted ? with_variable_axis(fixed_axes()) : fixed_axes();
        const TVirtualCollectionProxy* collection = object != nullptr ? object->GetCollectionProxy() : nullptr;
        if (collection != nullptr && collection->GetValueClass() == nullptr && column.shape.rank() == 0) {
            type = collection->GetType();
            column.shape = {variable};
        } else if (object != nullptr || (!is_plain && is_counted && column.shape.rank() > 1)) {
            type = kOther_t;
        }
        if (visit_root_type(type, [&]<class T>(T) { column.dtype = root_dtype<T>(); })) return;
        column.kind = Kind::unsupported;
        column.note = join({"of the type ", leaf->GetTypeName()});
    }

    /// Those of objects are read through `tree`. The reader must not outlive this.
    std::unique_ptr<BranchReader> make_reader(TTreeReader& tree) const {
        if (is_plain) return std::make_unique<PlainLeaf>(*leaf, column);
        if (column.has_words()) return std::make_unique<StringBranch>(tree, column);
        std::unique_ptr<BranchReader> reader;
        visit_root_type(type, [&]<class T>(T) {
            if (column.shape.rank() == 0)
                reader = std::make_unique<ScalarBranch<T>>(tree, column);
            else
                reader = std::make_unique<ArrayBranch<T>>(tree, column);
        });
        return reader;
    }

    TLeaf* leaf;
    bool is_plain;
    EDataType type = kOther_t;
    Column column;

private:
    EDataType plain_type() const {
        const TDataType* found = gROOT->GetType(leaf->GetTypeName());
        return found != nullptr ? static_cast<EDataType>(found->GetType()) : kOther_t;
    }

    /// A leaf's title has its axes, as "hits[n][3]" has.
    Shape fixed_axes() const {
        if (leaf->GetLenStatic() <= 1 && !std::string_view(leaf->GetTitle()).ends_with("[1]")) return {};
        const std::string title = leaf->GetTitle();
        Shape axes;
        for (std::size_t open = title.find('['); open != std::string::npos; open = title.find('[', open + 1)) {
            const Index extent = std::atoll(title.c_str() + open + 1);
            if (extent > 0 && axes.rank() < Shape::max_rank - 2) axes = with_last_axis(axes, extent);
        }
        return axes.rank() > 0 && axes.elements() == leaf->GetLenStatic() ? axes : Shape{leaf->GetLenStatic()};
    }
};

} // namespace tensorloader::detail::table
