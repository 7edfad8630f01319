// The step that puts an image's channels last.
#pragma once

#include <tensorloader/transform/image_edit.hpp>

namespace tensorloader {
namespace detail {

class ChannelsLastStep final : public StepBody {
public:
    ChannelsLastStep() : StepBody("channels_last") {}

    void add_to(StageBuilder& builder) const override { ImageEdit(builder).set_planar(false); }
};

} // namespace detail

/// Changes the layout to HWC. An HW image gets one channel.
inline Step channels_last() { return Step(new detail::ChannelsLastStep()); }

} // namespace tensorloader
