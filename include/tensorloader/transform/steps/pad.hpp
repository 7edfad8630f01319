// The step that brings a batch's sequences to one length.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/number_list.hpp>
#include <tensorloader/transform/stage_builder.hpp>

#include <cstdint>
#include <string>
#include <utility>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct PadOptions {
    Index length = 0;         ///< 0 is the batch's longest. With any other, a longer sample is an error.
    detail::Number value = 0; ///< Of every element of the padding. Later steps change it as they do the data.
    Index multiple = 1;       ///< The length is rounded up to a multiple of this.
    bool left = false;        ///< Whether the padding comes before the data.
    std::string mask{};       ///< The name of a new u8 field that is 1 on data and 0 on padding.
};

namespace detail {

class PadStep final : public StepBody {
public:
    explicit PadStep(PadOptions options) : StepBody("pad", Takes::sequences), options_(std::move(options)) {}

    void add_to(StageBuilder& builder) const override {
        SequenceSteps& sequence = builder.unpadded_sequence();
        const DType type = builder.field().dtype;
        if (!can_hold(type, options_.value))
            builder.refuse({"the value ", double{options_.value}, " does not fit the field's type, which is ",
                            to_string(type), " at this step. Give another value, or put a cast first."});
        sequence.padding = {.length = options_.length,
                            .value = options_.value,
                            .multiple = options_.multiple,
                            .left = options_.left,
                            .mask = options_.mask};
        builder.begin_padding();
    }

private:
    PadOptions options_;
};

} // namespace detail

/// Makes a variable field [rows, length, ...] in a batch, in place of its rows end to end.
inline Step pad(PadOptions options = {}) {
    if (options.length < 0 || options.length > INT32_MAX)
        detail::fail(
            {"pad: the length is ", options.length, ". Give from 1 to 2^31 - 1, or 0 for the batch's longest."});
    if (options.multiple < 1 || options.multiple > INT32_MAX)
        detail::fail({"pad: the multiple is ", options.multiple, ". Give from 1 to 2^31 - 1."});
    return Step(new detail::PadStep(std::move(options)));
}

} // namespace tensorloader
