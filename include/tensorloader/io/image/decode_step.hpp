// The step that decodes an image or a mask.
#pragma once

#include <tensorloader/arch/cpu/staged_dataset.hpp>
#include <tensorloader/io/image/decoding_chain.hpp>
#include <tensorloader/transform/pixels/edit.hpp>

#include <memory>

namespace tensorloader::detail::image {

class DecodeStep final : public StepBody {
public:
    DecodeStep(const DecodeOptions& options, bool is_mask)
        : StepBody(is_mask ? "decode_mask" : "decode_image", Takes::sequences), options_(options), is_mask_(is_mask) {}

    void add_to(StageBuilder& builder) const override {
        builder.begin_decoding(cpu::make_early_stages);
        pixels::OpenChain::begin(
            builder, std::make_shared<DecodingChain>(builder.field(), builder.subject(), options_, is_mask_));
        const std::string field = builder.field().name;
        builder.plan.output = {field, DType::u8, {1, 1, options_.channels}, "HWC"};
        if (is_mask_) builder.plan.output = {field, DType::u16, {1, 1}, "HW"};
        builder.is_unsized = true;
    }

private:
    DecodeOptions options_;
    bool is_mask_;
};

} // namespace tensorloader::detail::image
