// The steps that every loader has. vision_steps.hpp has the others. The loader checks them against the schema, and
// folds them into stages.
#pragma once

#include <tensorloader/transform/step.hpp>
#include <tensorloader/transform/steps/cast.hpp>
#include <tensorloader/transform/steps/center_crop.hpp>
#include <tensorloader/transform/steps/channels_first.hpp>
#include <tensorloader/transform/steps/channels_last.hpp>
#include <tensorloader/transform/steps/normalize.hpp>
#include <tensorloader/transform/steps/one_hot.hpp>
#include <tensorloader/transform/steps/pad.hpp>
#include <tensorloader/transform/steps/random_crop.hpp>
#include <tensorloader/transform/steps/random_flip.hpp>
#include <tensorloader/transform/steps/reshape.hpp>
#include <tensorloader/transform/steps/scale.hpp>
#include <tensorloader/transform/steps/truncate.hpp>
