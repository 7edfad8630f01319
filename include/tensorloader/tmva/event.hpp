// Events and their classes, for those without ROOT.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/tmva/common.hpp>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace tensorloader::tmva {

/// One sample: its variables, a class or regression targets, and a weight.
class Event {
public:
    Event() = default;
    explicit Event(std::vector<float> values, unsigned class_id, double weight = 1)
        : values_(std::move(values)), class_(class_id), weight_(weight) {}
    explicit Event(std::vector<float> values, std::vector<float> targets, unsigned class_id = 0, double weight = 1)
        : values_(std::move(values)), targets_(std::move(targets)), class_(class_id), weight_(weight) {}

    /// Without this, one target in braces would be taken for the class.
    explicit Event(std::vector<float> values, std::initializer_list<float> targets, unsigned class_id = 0,
                   double weight = 1)
        : Event(std::move(values), std::vector<float>(targets), class_id, weight) {}

    /// A class that is given as a real must be a whole number. Any other is a target or a weight in the wrong place.
    template <std::floating_point Real>
    explicit Event(std::vector<float> values, Real class_id, double weight = 1)
        : Event(std::move(values), whole_class(class_id), weight) {
        warn_of_real_class(class_id);
    }
    template <std::floating_point Real>
    explicit Event(std::vector<float> values, std::vector<float> targets, Real class_id, double weight = 1)
        : Event(std::move(values), std::move(targets), whole_class(class_id), weight) {}
    template <std::floating_point Real>
    explicit Event(std::vector<float> values, std::initializer_list<float> targets, Real class_id, double weight = 1)
        : Event(std::move(values), targets, whole_class(class_id), weight) {}

    unsigned GetNVariables() const { return static_cast<unsigned>(values_.size()); }
    unsigned GetNTargets() const { return static_cast<unsigned>(targets_.size()); }
    float GetValue(unsigned index) const { return checked_value(values_, index, "variable"); }
    float GetTarget(unsigned index) const { return checked_value(targets_, index, "target"); }
    const std::vector<float>& GetValues() const { return values_; }
    const std::vector<float>& GetTargets() const { return targets_; }
    unsigned GetClass() const { return class_; }
    double GetWeight() const { return weight_; }

    /// These two add zeros if the event is too short.
    void SetVal(unsigned index, float value) { set_growing(values_, index, value); }
    void SetTarget(unsigned index, float value) { set_growing(targets_, index, value); }
    void SetClass(unsigned class_id) { class_ = class_id; }
    template <std::floating_point Real> void SetClass(Real class_id) { class_ = whole_class(class_id); }
    void SetWeight(double weight) { weight_ = weight; }

private:
    static unsigned whole_class(double value) {
        if (!detail::is_finite(value) || value < 0 || value > UINT_MAX || value != std::floor(value))
            detail::fail({"an event's class is ", value,
                          ", which is not a whole number from 0. Put targets in braces, and the weight "
                          "after the class: Event(values, {target}, class, weight)."});
        return static_cast<unsigned>(value);
    }

    /// A whole number may be a target too. A program makes many events, so this warns once in all.
    static void warn_of_real_class(double value) {
        static std::atomic<bool> warned = false;
        if (warned.exchange(true)) return;
        detail::warn({"Event(values, ", value, "): this floating-point number is taken for the class. Put a target in ",
                      "braces, as in Event(values, {target}), or cast a class to unsigned."});
    }

    static float checked_value(const std::vector<float>& list, unsigned index, const char* kind) {
        if (index >= list.size()) detail::fail({"the event has no ", kind, " ", index, ": it has ", list.size(), "."});
        return list[index];
    }

    static void set_growing(std::vector<float>& list, unsigned index, float value) {
        if (index >= list.size()) list.resize(std::size_t{index} + 1);
        list[index] = value;
    }

    std::vector<float> values_;
    std::vector<float> targets_;
    unsigned class_ = 0;
    double weight_ = 1;
};

/// The classes' names. A class's id is its place in the order in which they were added.
class DataSetInfo {
public:
    DataSetInfo() = default;
    /// ROOT's takes the data set's name, which nothing here uses.
    explicit DataSetInfo(const std::string& /*name*/) {}

    /// Returns the class's id. A known name keeps the id that it has.
    unsigned AddClass(const std::string& name) {
        const auto found = std::find(names_.begin(), names_.end(), name);
        const auto class_id = static_cast<unsigned>(found - names_.begin());
        if (found == names_.end()) names_.push_back(name);
        if (name == "Signal") signal_class_ = class_id;
        return class_id;
    }

    unsigned GetNClasses() const { return static_cast<unsigned>(names_.size()); }
    /// The class named "Signal", or class 0 if none is.
    unsigned GetSignalClassIndex() const { return signal_class_; }
    bool IsSignal(const Event* event) const { return event->GetClass() == signal_class_; }

private:
    std::vector<std::string> names_;
    unsigned signal_class_ = 0;
};

/// The events, and the description of their classes.
using TMVAInput_t = std::tuple<const std::vector<Event*>&, const DataSetInfo&>;

} // namespace tensorloader::tmva
