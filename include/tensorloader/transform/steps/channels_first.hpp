// The step that puts an image's channels first.
#pragma once

#include <tensorloader/transform/image_edit.hpp>

namespace tensorloader {
namespace detail {

class ChannelsFirstStep final : public StepBody {
public:
    ChannelsFirstStep() : StepBody("channels_first") {}

    void add_to(StageBuilder& builder) const override { ImageEdit(builder).set_planar(true); }
};

} // namespace detail

/// Changes the layout to CHW. An HW image gets one channel.
inline Step channels_first() { return Step(new detail::ChannelsFirstStep()); }

} // namespace tensorloader
