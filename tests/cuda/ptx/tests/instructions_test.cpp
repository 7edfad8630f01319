// Single instructions, in the cases that C++ cannot express or leaves undefined. The values follow from the manual.
#include "harness.hpp"

#include <cstdint>

namespace {

using Bits = std::uint64_t;

/// Runs statements that leave a result in the register d, which has the given number of bits.
Bits result_of(int bits, const std::string& statements) {
    const std::string type = ".b" + std::to_string(bits);
    const std::string body = ".reg " + type + " d; " + statements + "; st.global" + type + " [data], d;";
    const DeviceArray<Bits> result(1);
    REQUIRE(run(kernel_with(body), 1, 1, result.data()) == std::string());
    return result.values().front();
}

/// Runs a comparison that sets p and q, and may use the true predicate `yes`. Returns 10 p + q.
Bits predicates_of(const std::string& comparison) {
    return result_of(32, ".reg .pred p, q, yes; setp.eq.u32 yes, 0, 0; " + comparison +
                             "; selp.u32 d, 10, 0, p; @q add.u32 d, d, 1");
}

std::string fault_of(const std::string& body) {
    const DeviceArray<Bits> data(1);
    return run(kernel_with(".reg .b32 r; .reg .b64 w; " + body), 1, 1, data.data());
}

} // namespace

TEST_CASE("products have a low, a high and a wide form") {
    CHECK(result_of(32, "mul.hi.u32 d, 0xffffffff, 0xffffffff") == 0xfffffffe);
    CHECK(result_of(32, "mul.hi.s32 d, -2, 3") == 0xffffffff);
    CHECK(result_of(64, "mul.hi.u64 d, -1, 16") == 15);
    CHECK(result_of(64, "mul.wide.s32 d, -2, 3") == Bits(-6));
    CHECK(result_of(64, "mad.wide.u32 d, 0xffffffff, 2, 3") == 0x200000001);
    CHECK(result_of(32, "mad.lo.s32 d, 0x10000, 0x10001, 5") == 0x10005);
}

TEST_CASE("integers wrap where C++ is undefined") {
    CHECK(result_of(32, "div.s32 d, 0x80000000, -1") == 0x80000000);
    CHECK(result_of(32, "rem.s32 d, 0x80000000, -1") == 0);
    CHECK(result_of(32, "abs.s32 d, 0x80000000") == 0x80000000);
    CHECK(result_of(32, "abs.s32 d, -5") == 5);
    CHECK(result_of(32, "shl.b32 d, 1, 32") == 0);
    CHECK(result_of(64, "shl.b64 d, 1, 64") == 0);
    CHECK(result_of(32, "shr.u32 d, -1, 32") == 0);
    CHECK(result_of(32, "shr.s32 d, -8, 100") == 0xffffffff);
}

TEST_CASE("bit fields, permutations and funnel shifts") {
    CHECK(result_of(32, "bfe.u32 d, 0x12345678, 8, 12") == 0x456);
    CHECK(result_of(32, "bfe.s32 d, 0x00000f00, 8, 4") == 0xffffffff);
    CHECK(result_of(32, "bfe.s32 d, 0x80000000, 28, 8") == 0xfffffff8);
    CHECK(result_of(32, "bfe.s32 d, 0x80000000, 40, 4") == 0xffffffff);
    CHECK(result_of(32, "bfe.s32 d, -1, 4, 0") == 0);
    CHECK(result_of(32, "bfi.b32 d, 0xfab, 0x12345678, 8, 8") == 0x1234ab78);
    CHECK(result_of(32, "prmt.b32 d, 0x33221100, 0x77665544, 0x0572") == 0x00557722);
    CHECK(result_of(32, "prmt.b32 d, 0x00007f80, 0, 0x9180") == 0x007fff80);
    CHECK(result_of(32, "shf.l.wrap.b32 d, 0xaabbccdd, 0x11223344, 40") == 0x223344aa);
    CHECK(result_of(32, "shf.r.clamp.b32 d, 0xaabbccdd, 0x11223344, 40") == 0x11223344);
    CHECK(result_of(32, "popc.b32 d, -2") == 31);
    CHECK(result_of(32, "clz.b64 d, 0x100") == 55);
    CHECK(result_of(32, "brev.b32 d, 6") == 0x60000000);
}

TEST_CASE("arithmetic rounds in the direction that it names") {
    // The second operand is 2^-24, half of the last place of 1.
    CHECK(result_of(32, "add.rp.f32 d, 0f3F800000, 0f33800000") == 0x3f800001);
    CHECK(result_of(32, "add.rn.f32 d, 0f3F800000, 0f33800000") == 0x3f800000);
    CHECK(result_of(32, "sub.rm.f32 d, 0fBF800000, 0f33800000") == 0xbf800001);
    CHECK(result_of(32, "div.rz.f32 d, 0f3F800000, 0f40400000") == 0x3eaaaaaa);
    CHECK(result_of(32, "div.rn.f32 d, 0f3F800000, 0f40400000") == 0x3eaaaaab);
    // (1 + 2^-23) (1 - 2^-23) - 1 is -2^-46, which a rounded product would lose.
    CHECK(result_of(32, "fma.rn.f32 d, 0f3F800001, 0f3F7FFFFE, 0fBF800000") == 0xa8800000);
}

TEST_CASE("NaN, signed zeros, subnormals and saturation in arithmetic") {
    CHECK(result_of(32, "sub.f32 d, 0f7F800000, 0f7F800000") == 0x7fffffff);
    CHECK(result_of(32, "min.f32 d, 0f7FC00000, 0f40000000") == 0x40000000);
    CHECK(result_of(32, "max.f32 d, 0f40000000, 0f7FC00000") == 0x40000000);
    CHECK(result_of(32, "max.NaN.f32 d, 0f40000000, 0f7FC00000") == 0x7fffffff);
    CHECK(result_of(32, "min.f32 d, 0f00000000, 0f80000000") == 0x80000000);
    CHECK(result_of(32, "max.f32 d, 0f80000000, 0f00000000") == 0);
    CHECK(result_of(32, "mul.f32 d, 0f80800000, 0f3F000000") == 0x80400000);
    CHECK(result_of(32, "mul.ftz.f32 d, 0f80800000, 0f3F000000") == 0x80000000);
    CHECK(result_of(32, "mul.ftz.f32 d, 0f00400000, 0f41000000") == 0);
    CHECK(result_of(32, "add.sat.f32 d, 0f3F800000, 0f3F800000") == 0x3f800000);
    CHECK(result_of(32, "add.sat.f32 d, 0f7FC00000, 0f3F800000") == 0);
}

TEST_CASE("a float becomes an integer by rounding and clamping") {
    CHECK(result_of(32, "cvt.rni.s32.f32 d, 0f40200000") == 2);          // 2.5
    CHECK(result_of(32, "cvt.rni.s32.f32 d, 0f40600000") == 4);          // 3.5
    CHECK(result_of(32, "cvt.rmi.s32.f32 d, 0fC0200000") == 0xfffffffd); // -2.5
    CHECK(result_of(32, "cvt.rpi.s32.f32 d, 0fC0200000") == 0xfffffffe);
    CHECK(result_of(32, "cvt.rzi.u32.f32 d, 0fC0200000") == 0);
    CHECK(result_of(32, "cvt.rzi.s32.f32 d, 0f4F000000") == 0x7fffffff); // 2^31
    CHECK(result_of(32, "cvt.rzi.s8.f32 d, 0fFF800000") == 0xffffff80);  // Minus infinity.
    CHECK(result_of(64, "cvt.rzi.u64.f32 d, 0f7F800000") == ~Bits{0});
}

TEST_CASE("NaN becomes the integer 0, or the top bit if either type has 64 bits") {
    CHECK(result_of(32, "cvt.rzi.s32.f32 d, 0f7FC00000") == 0);
    CHECK(result_of(64, "cvt.rzi.s64.f32 d, 0f7FC00000") == Bits{1} << 63);
    CHECK(result_of(32, "cvt.rzi.u32.f64 d, 0d7FF8000000000000") == 0x80000000);
}

TEST_CASE("an integer is cut, extended or saturated") {
    CHECK(result_of(32, "cvt.u8.u32 d, 0x1ff") == 0xff);
    CHECK(result_of(32, "cvt.s32.s8 d, 0x180") == 0xffffff80);
    CHECK(result_of(64, "cvt.u64.s32 d, 0xffffffff") == ~Bits{0});
    CHECK(result_of(32, "cvt.sat.u8.s32 d, -4") == 0);
    CHECK(result_of(32, "cvt.sat.s8.u32 d, 300") == 127);
    CHECK(result_of(32, "st.global.u8 [data], 0x80; ld.global.s8 d, [data]") == 0xffffff80);
}

TEST_CASE("a conversion to a float rounds once, and overflows by its direction") {
    CHECK(result_of(32, "cvt.rz.f32.u32 d, 0xffffffff") == 0x4f7fffff);
    CHECK(result_of(32, "cvt.rm.f32.s32 d, -16777217") == 0xcb800001);
    CHECK(result_of(32, "cvt.rz.f32.f64 d, 0d7FE0000000000000") == 0x7f7fffff);
    CHECK(result_of(16, "cvt.rn.f16.f32 d, 0f477FF000") == 0x7c00); // 65520 is halfway to 2^16.
    CHECK(result_of(16, "cvt.rn.f16.f32 d, 0f477FEFFF") == 0x7bff);
    CHECK(result_of(16, "cvt.rn.f16.f32 d, 0f33000000") == 0); // This is half of the smallest subnormal.
    CHECK(result_of(16, "cvt.rn.f16.f32 d, 0f33000001") == 1);
    CHECK(result_of(16, "cvt.rn.f16.f64 d, 0d3FF0020000000001") == 0x3c01); // As an f32, it would be a tie.
    CHECK(result_of(16, "cvt.rn.bf16.f32 d, 0fFFC00001") == 0x7fff);
    CHECK(result_of(32, "cvt.sat.f32.f32 d, 0fBF800000") == 0);
}

TEST_CASE("a comparison may have two results and a predicate to combine with") {
    CHECK(predicates_of("setp.lt.s32 p|q, -1, 0") == 10);
    CHECK(predicates_of("setp.lo.u32 p|q, -1, 0") == 1);
    CHECK(predicates_of("setp.ne.f32 p|q, 0f7FC00000, 0f00000000") == 1);
    CHECK(predicates_of("setp.neu.f32 p|q, 0f7FC00000, 0f00000000") == 10);
    CHECK(predicates_of("setp.eq.ftz.f32 p|q, 0f00000001, 0f80000000") == 10);
    CHECK(predicates_of("setp.lt.and.s32 p|q, 1, 2, yes") == 10);
    CHECK(predicates_of("setp.lt.and.s32 p|q, 1, 2, !yes") == 0);
    CHECK(predicates_of("setp.lt.or.s32 p|q, 1, 2, yes") == 11);
    CHECK(predicates_of("setp.lt.xor.s32 p|q, 1, 2, yes") == 1);
}

TEST_CASE("mov packs and unpacks, and braces hide a register") {
    CHECK(result_of(32, ".reg .b16 a, b; mov.b32 {a, b}, 0x11112222; mov.b32 d, {b, a}") == 0x22221111);
    CHECK(result_of(32, "mov.b32 d, 1; { .reg .b32 d; mov.b32 d, 2; }  add.u32 d, d, 10") == 11);
}

TEST_CASE("an indexed branch goes to the label at its index") {
    const auto choosing = [](const std::string& index) {
        return "table: .branchtargets first, second; brx.idx " + index +
               ", table; first: mov.b32 r, 10; bra done; second: mov.b32 r, 20; done: ";
    };
    CHECK(result_of(32, ".reg .b32 r; " + choosing("0") + "mov.b32 d, r") == 10);
    CHECK(result_of(32, ".reg .b32 r; " + choosing("1") + "mov.b32 d, r") == 20);
    check_mentions(fault_of(choosing("2")), {"no target 2", "brx.idx"});
}

TEST_CASE("an address must be in the space that the instruction names") {
    const std::string tile = ".shared .align 4 .b8 tile[32]; ";
    CHECK(fault_of(tile + "ld.shared.u32 r, [tile];").empty());
    check_mentions(fault_of(tile + "ld.local.u32 r, [tile];"), {"another address space", "tile"});
    check_mentions(fault_of(tile + "cvta.shared.u64 w, tile; ld.global.u32 r, [w];"), {"another address space"});
    check_mentions(fault_of(tile + "mov.u64 w, tile; ld.u32 r, [w];"), {"outside every allocation"});
    check_mentions(fault_of(tile + "ld.shared.u64 w, [tile];"), {"misaligned"});
    check_mentions(fault_of("cvta.param.u64 w, pointer; st.u32 [w], 0;"), {"read-only variable pointer"});
}

TEST_CASE("what is not understood is refused by name") {
    check_mentions(fault_of("atom.global.add.u32 r, [data], 1;"), {"unknown instruction `atom`"});
    check_mentions(fault_of("add.sat.s32 r, r, r;"), {"unknown modifier `.sat`"});
    check_mentions(fault_of("prmt.b32.f4e r, r, r, r;"), {"unknown modifier `.f4e`"});
    check_mentions(fault_of("add.f16 r, r, r;"), {"16 bits", "add.f16"});
    check_mentions(fault_of("add.s32 r, r;"), {"an operand is missing"});
    check_mentions(fault_of("add.s32 r, r, r, w;"), {"unexpected `w`"});
    check_mentions(fault_of("mov.u32 r, %clock;"), {"unknown name `%clock`"});
    check_mentions(fault_of("bra nowhere;"), {"unknown label `nowhere`"});
    check_mentions(fault_of("bar.sync 1;"), {"bar.sync 1"});
    check_mentions(fault_of("call written, (pointer);"), {"recursion"});
    check_mentions(fault_of("trap;"), {"trapped"});
}
