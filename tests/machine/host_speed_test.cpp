#include "machine/host_speed.hpp"

#include "gpuadvise/profiles/catalog.hpp"
#include "machine/figures.hpp"
#include "support/catch.hpp"

#include <cmath>

namespace gpuadvise {

TEST_CASE("a measured call rate becomes the scalar speed, within reach of the architecture's") {
    const auto with_rate = [](double rate) {
        json::Value cpu = probe::measured_object("a test");
        cpu.set("profile", json::string("sapphire-rapids-16vcpu"));
        probe::set_call_rate(cpu, rate);
        return profiles::Catalog().cpu(cpu);
    };
    CHECK(with_rate(3e9)->scalar_speed == 1.5);
    CHECK(with_rate(3e9)->figure("scalar_speed")->basis == profiles::Basis::measured);
    CHECK(with_rate(1e7)->scalar_speed == 0.5);
    const double measured = probe::measure_call_rate();
    CHECK((measured > 0 && std::isfinite(measured)));
}

} // namespace gpuadvise
