// Events and their classes, for those without ROOT.
#pragma once

#include <tensorloader/tmva/common.hpp>

#include <algorithm>
#include <string>
#include <tuple>

namespace tensorloader::tmva {

/// One sample: its variables, a class or regression targets, and a weight.
class Event {
public:
    Event() = default;
    explicit Event(std::vector<float> values, unsigned class_number, double weight = 1)
        : values_(std::move(values)), class_(class_number), weight_(weight) {}
    explicit Event(std::vector<float> values, std::vector<float> targets, unsigned class_number = 0, double weight = 1)
        : values_(std::move(values)), targets_(std::move(targets)), class_(class_number), weight_(weight) {}

    /// Without this, one target in braces would be taken for the class.
    explicit Event(std::vector<float> values, std::initializer_list<float> targets, unsigned class_number = 0,
                   double weight = 1)
        : Event(std::move(values), std::vector<float>(targets), class_number, weight) {}

    unsigned GetNVariables() const { return static_cast<unsigned>(values_.size()); }
    unsigned GetNTargets() const { return static_cast<unsigned>(targets_.size()); }
    float GetValue(unsigned number) const { return at(values_, number, "variable"); }
    float GetTarget(unsigned number) const { return at(targets_, number, "target"); }
    const std::vector<float>& GetValues() const { return values_; }
    const std::vector<float>& GetTargets() const { return targets_; }
    unsigned GetClass() const { return class_; }
    double GetWeight() const { return weight_; }

    /// These two add zeros if the event is too short.
    void SetVal(unsigned number, float value) { set(values_, number, value); }
    void SetTarget(unsigned number, float value) { set(targets_, number, value); }
    void SetClass(unsigned class_number) { class_ = class_number; }
    void SetWeight(double weight) { weight_ = weight; }

private:
    static float at(const std::vector<float>& list, unsigned number, const char* kind) {
        if (number >= list.size())
            detail::fail({"the event has no ", kind, " ", number, ": it has ", list.size(), "."});
        return list[number];
    }

    static void set(std::vector<float>& list, unsigned number, float value) {
        if (number >= list.size()) list.resize(std::size_t{number} + 1);
        list[number] = value;
    }

    std::vector<float> values_, targets_;
    unsigned class_ = 0;
    double weight_ = 1;
};

/// The classes' names, numbered in the order added.
class DataSetInfo {
public:
    DataSetInfo() = default;
    /// ROOT's takes the data set's name, which nothing here uses.
    explicit DataSetInfo(const std::string& /*name*/) {}

    /// Returns the class's number. A known name keeps the number that it has.
    unsigned AddClass(const std::string& name) {
        const auto number = static_cast<unsigned>(std::find(names_.begin(), names_.end(), name) - names_.begin());
        if (number == names_.size()) names_.push_back(name);
        if (name == "Signal") signal_ = number;
        return number;
    }

    unsigned GetNClasses() const { return static_cast<unsigned>(names_.size()); }
    /// The class named "Signal", or class 0 if none is.
    unsigned GetSignalClassIndex() const { return signal_; }
    bool IsSignal(const Event* event) const { return event->GetClass() == signal_; }

private:
    std::vector<std::string> names_;
    unsigned signal_ = 0;
};

using TMVAInput_t = std::tuple<const std::vector<Event*>&, const DataSetInfo&>;

} // namespace tensorloader::tmva
