// The data that a TTensorDataLoader is given, held so that it cannot dangle.
#pragma once

#include <memory>
#include <tuple>

namespace tensorloader::tmva::detail {

template <class T> inline constexpr bool only_refers = false;
template <class... Parts> inline constexpr bool only_refers<std::tuple<Parts&...>> = true;

/// Whether a tuple's references can refer to these very objects, and not to temporaries made from them.
template <class Data, class... Given> inline constexpr bool binds = false;
template <class... Parts, class... Given>
requires(sizeof...(Parts) == sizeof...(Given)) inline constexpr bool binds<std::tuple<Parts&...>, Given&...> =
    (std::is_convertible_v<Given*, Parts*> && ...);

template <class T> inline constexpr bool refers_to_temporary = false;
template <class... Parts>
inline constexpr bool refers_to_temporary<std::tuple<Parts...>> = (std::is_rvalue_reference_v<Parts> || ...);

/// A tuple of references is copied, any other temporary is moved in, and the rest is borrowed. References to
/// temporaries do not compile.
template <class Data> struct Kept {
    Kept(const Data& data) requires(!only_refers<Data>) : pointer(std::shared_ptr<void>(), &data) {}
    Kept(Data&& data) requires(!only_refers<Data> && !refers_to_temporary<Data>)
        : pointer(std::make_shared<const Data>(std::move(data))) {}
    Kept(const Data&& data) requires(!only_refers<Data>) = delete;

    template <class... Given>
    Kept(Given&&... parts) requires binds<Data, Given...> : pointer(std::make_shared<const Data>(parts...)) {}
    template <class... Given>
    Kept(const std::tuple<Given&...>& parts) requires binds<Data, Given&...>
        : pointer(std::make_shared<const Data>(parts)) {}
    template <class... Given>
    Kept(std::tuple<Given...>& parts) requires binds<Data, Given&...> : pointer(std::make_shared<const Data>(parts)) {}

    std::shared_ptr<const Data> pointer;
};

} // namespace tensorloader::tmva::detail
