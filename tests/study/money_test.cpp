#include "study/market.hpp"
#include "study/served.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::study {
namespace {

using test::ask;
using test::served;

auto close_to(double value) {
    return WithinRel(value, 1e-4);
}

/// An hour on the CPU, and six minutes on the GPU.
Result tenfold(const std::string& members, const std::vector<std::string>& settings = {}) {
    return ask(test::timed_at("3600", "360", members), settings);
}

Answer ranked(const std::string& members) {
    return evaluate(served(members), test::catalog());
}

const Contender& best(const Lineup& field, Pick Lineup::*pick) {
    REQUIRE_FALSE((field.*pick).empty());
    return field.candidates[(field.*pick).front()];
}

constexpr const char* instances = R"("cpu": "c7i.8xlarge", "gpu": "g6.xlarge")";
constexpr const char* rented =
    R"("cpu": "EPYC 7763", "gpu": "L4", "price_per_hour": {"cpu": 2, "gpu": 5}, "runs_per_month": 100)";
constexpr const char* bought =
    R"("cpu": {"profile": "EPYC 7763", "price_per_hour": 2},
       "gpu": {"profile": "L4", "purchase_price": 3600, "power": "100 W",
               "host": {"profile": "EPYC 7763", "power": "200 W"}})";

} // namespace

TEST_CASE("each instance is paid for at its own price") {
    const Result result = tenfold(instances);
    const Economics& money = *result.economics;
    CHECK(money.currency == "USD");
    CHECK_THAT(money.cpu.value().cost.mid, close_to(1.428));
    CHECK_THAT(money.gpu.value().cost.mid, close_to(0.8048 / 10));
    CHECK_THAT(money.ratio.value().mid, close_to(1.428 / 0.08048));
    CHECK_THAT(money.paying_speedup.value(), close_to(0.8048 / 1.428));
    CHECK(money.cheaper == Verdict::gpu);
    CHECK(money.gpu.value().tariff.region == "us-east-1");
    CHECK(money.gpu.value().tariff.date == "2026-07-20");
}

TEST_CASE("price_per_hour comes before a price list, and that before the built-in price") {
    const std::string list =
        R"(price_list={"region": "here", "prices": {"AWS g6.xlarge": 0.5, "c7i.8xlarge": 1}})";
    const Result listed = tenfold(instances, {list});
    CHECK_THAT(listed.economics->gpu.value().cost.mid, close_to(0.05));
    CHECK(listed.economics->gpu.value().tariff.region == "here");
    const Result given = tenfold(instances, {list, "price_per_hour.gpu=0.3"});
    CHECK_THAT(given.economics->gpu.value().cost.mid, close_to(0.03));
    CHECK_THAT(given.economics->cpu.value().cost.mid, close_to(1));

    CHECK_THROWS_WITH(tenfold(instances, {R"(price_list={"prices": {"g6.xlrage": 1}})"}),
                      ContainsSubstring("no instance, GPU or CPU named 'g6.xlrage'"));
    CHECK_THROWS_WITH(tenfold(R"("cpu": "EPYC 7763", "gpu": "L4", "price_per_hour": {"gpu": 1})"),
                      ContainsSubstring("lacks 'cpu'"));
}

TEST_CASE("an amount may be written with its currency") {
    const Result result =
        tenfold(R"("cpu": {"profile": "EPYC 7763", "price_per_hour": "€2/h"}, "gpu": "L4",
        "price_list": {"prices": {"L4": "5.00 EUR"}}, "runs_per_month": 100, "port_cost": ["600 €", "EUR 1200"])");
    CHECK(result.economics->currency == "EUR");
    CHECK_THAT(result.economics->payback.value().months.value().mid, close_to(6));
    CHECK_THROWS_WITH(tenfold(instances, {R"(price_per_hour={"cpu": "$1", "gpu": "1 EUR"})"}),
                      ContainsSubstring("is in EUR"));
    CHECK_THROWS_WITH(tenfold(instances, {"port_cost=$1,200"}), ContainsSubstring("comma"));
}

TEST_CASE("a listed price of a card is for each card") {
    const Result result = ask(
        served(R"("cpu": "EPYC 7763", "gpu": "4x L4", "price_list": {"prices": {"L4": 0.25}})"));
    CHECK_THAT(result.economics->gpu.value().cost.mid, close_to(result.gpu_seconds.mid / 3600));
}

TEST_CASE("prices in two currencies are never compared") {
    const Answer answer =
        ranked(std::string(instances) +
               R"(, "price_list": {"currency": "EUR", "prices": {"g6.xlarge": 0.7}})");
    const Economics& money = *answer.results.front().economics;
    CHECK(money.currency == "EUR");
    CHECK_FALSE(money.cpu.has_value());
    CHECK_THAT(answer.warnings.at(0), ContainsSubstring("Prices in USD are not used"));
}

TEST_CASE("a port pays back from what each run saves") {
    const Payback payback = tenfold(rented, {"port_cost=[600, 1200]"}).economics->payback.value();
    const double saving = 100 * (2 - 0.5);
    CHECK_THAT(payback.monthly_saving.mid, close_to(saving));
    CHECK_THAT(payback.months.value().low, close_to(600 / saving));
    CHECK_THAT(payback.months.value().mid, close_to(900 / saving));
    CHECK_THAT(payback.months.value().high, close_to(1200 / saving));
}

TEST_CASE("a GPU that costs more never pays back, and one that may has no upper end") {
    const Payback dear =
        tenfold(rented, {"port_cost=600", "price_per_hour.gpu=30"}).economics->payback.value();
    CHECK_THAT(dear.monthly_saving.mid, close_to(100 * (2 - 3)));
    CHECK(std::isinf(dear.months.value().low));

    // From 0.25 to 2.25 a run on the GPU, against 2.
    const Payback open = ask(test::timed_at("3600", "[180, 1620]", rented), {"port_cost=600"})
                             .economics->payback.value();
    CHECK_THAT(open.monthly_saving.low, WithinAbs(-25, 1));
    CHECK_THAT(open.months.value().low, WithinRel(600.0 / 175, 0.01));
    CHECK(std::isinf(open.months.value().high));
}

TEST_CASE("a bought card is written off, and its price is part of the outlay") {
    const Result busy = tenfold(bought);
    CHECK_THAT(busy.economics->gpu.value().cost.mid, close_to(3600.0 / 36 / 730 / 10));

    const Result result = tenfold(
        bought, {"runs_per_month=50", "port_cost=400", "price_per_kwh=0.2", "service_months=24"});
    const double power = 0.3 * 0.2 / 10; // 300 W for six minutes
    CHECK_THAT(result.economics->gpu.value().cost.mid, close_to(3600.0 / 24 / 50 + power));
    CHECK_THAT(result.economics->payback.value().months.value().mid,
               close_to(4000 / (50 * (2 - power))));
}

TEST_CASE("a card that is put into the CPU's machine pays for that machine too") {
    const std::string card =
        R"("gpu": {"profile": "L4", "purchase_price": 3600, "power": "100 W"}, "runs_per_month": 10)";
    const Result hired =
        tenfold(R"("cpu": {"profile": "EPYC 7763", "price_per_hour": 2}, )" + card);
    CHECK_THAT(hired.economics->payback.value().monthly_saving.mid, close_to(10 * (2 - 0.2)));
    const Result owned = tenfold(
        R"("cpu": {"profile": "EPYC 7763", "power": "200 W"}, "price_per_kwh": 0.5, )" + card);
    CHECK_THAT(owned.economics->payback.value().monthly_saving.mid,
               close_to(10 * 0.5 * (0.2 - 0.03)));
}

TEST_CASE("the file's price stays with the file's machine") {
    const workload::Workload job =
        served(std::string(instances) + R"(, "price_per_hour": {"cpu": 1, "gpu": 0.3})");
    const auto rents = [&](const std::vector<std::string>& settings) {
        const Result result = ask(job, settings);
        return std::pair(result.economics->cpu.value().tariff.rent,
                         result.economics->gpu.value().tariff.rent);
    };
    CHECK(rents({"gpu=g6.xlarge"}) == std::pair(1.0, 0.3));
    CHECK(rents({"gpu=p5.48xlarge"}) == std::pair(1.0, 55.04));
    CHECK(rents({"gpu=p5.48xlarge", "price_per_hour.gpu=20"}) == std::pair(1.0, 20.0));
    CHECK(rents({"cpu=c5.large", "gpu=L4"}) == std::pair(0.085, 0.3));
}

TEST_CASE("a GPU that waits for its host is ranked with a worker for each core") {
    const Answer answer =
        evaluate(workload::read_text(R"({"cpu": "c7i.8xlarge", "gpu": ["g6.xlarge", "g6.4xlarge"],
        "items": 1e4, "batch_size": 10, "stages": [{"on": "host", "cpu_time": 0.1}, {"flops": 1e6}]})"),
                 test::catalog());
    const Contender& quickest = best(answer.market->fields.gpu, &Lineup::quickest);
    CHECK(quickest.id == "g6.4xlarge");
    CHECK(quickest.workers == 8);
    CHECK_THAT(quickest.seconds.mid, WithinRel(answer.results.front().gpu_seconds.mid / 8, 0.05));
}

TEST_CASE("buying beats renting from the use at which the rent covers the write-off") {
    const Buying same =
        tenfold(bought, {"gpu.price_per_hour=0.56", "price_per_kwh=0.2"}).economics->buying.value();
    CHECK(same.rented.empty());
    CHECK_THAT(same.hours_per_month.mid, close_to(100 / (0.56 - 0.06)));
    CHECK_THAT(same.runs_per_month.mid, close_to(2000));

    const Result own = ask(served(bought));
    const Result cloud = ask(served(R"("cpu": "EPYC 7763", "gpu": "cloud")"));
    const Buying other = own.economics->buying.value();
    CHECK(other.rented == cloud.gpu->name);
    CHECK_THAT(other.runs_per_month.mid,
               close_to(100 / (cloud.gpu->offer.per_hour * cloud.gpu_seconds.mid / 3600)));
}

TEST_CASE("a cloud is ranked by cost, against its best CPU instance") {
    const Answer answer = ranked(R"("cpu": "c7i.8xlarge", "gpu": "gcp")");
    const auto& [cpus, gpus] = answer.market->fields;
    const Contender& cheapest = best(gpus, &Lineup::cheapest);
    CHECK(answer.results.front().gpu->id == cheapest.id);
    for (const Result& result : answer.results) {
        CHECK(result.gpu->offer.provider == "GCP");
        CHECK(result.gpu->offer.per_hour * result.gpu_seconds.mid / 3600 >=
              cheapest.bill.cost.mid * 0.9999);
        CHECK(result.gpu_seconds.mid >= best(gpus, &Lineup::quickest).seconds.mid);
    }

    const Contender& cpu = best(cpus, &Lineup::cheapest);
    const Result alone = ask(served(R"("gpu": "L4", "cpu": ")" + cpu.id + '"'),
                             {"workers.cpu=" + std::to_string(std::max(1.0, cpu.workers))});
    CHECK_THAT(cpu.bill.cost.mid,
               close_to(alone.cpu->offer.per_hour * alone.cpu_seconds.mid / 3600));
    CHECK(cpu.bill.cost.mid < answer.results.front().economics->cpu.value().cost.mid);
    CHECK_THAT(answer.market->cost_ratio.value().mid,
               close_to(cpu.bill.cost.mid / cheapest.bill.cost.mid));
}

TEST_CASE("a tie is within the best one's interval, and is not merely a larger size of it") {
    const Answer answer = ranked(
        R"("cpu": "c7i.8xlarge", "gpu": ["g6.xlarge", "g6.2xlarge", "g5.xlarge", "p5.48xlarge"])");
    const Lineup& field = answer.market->fields.gpu;
    REQUIRE(field.cheapest.size() == 2);
    CHECK(best(field, &Lineup::cheapest).id == "g6.xlarge");
    CHECK(field.candidates[field.cheapest[1]].id == "g5.xlarge");
    CHECK(field.candidates[field.cheapest[1]].bill.cost.mid <= field.candidates[0].bill.cost.high);
}

TEST_CASE("a deadline leaves only what is sure to meet it") {
    const Answer answer = ranked(R"("cpu": "c7i.8xlarge", "gpu": "aws", "deadline": "5 s")");
    const Contender& cheapest = best(answer.market->fields.gpu, &Lineup::cheapest);
    CHECK(cheapest.seconds.high <= 5);
    for (const Contender& other : answer.market->fields.gpu.candidates) {
        CHECK((other.bill.cost.mid >= cheapest.bill.cost.mid || other.seconds.high > 5));
    }
    CHECK(ranked(R"("cpu": "c7i.8xlarge", "gpu": "aws", "deadline": "1 ms")")
              .market->fields.gpu.cheapest.empty());
}

TEST_CASE("an instance has to hold the job in its host's memory too") {
    // 20 GB fit an L4, but not the 17 GB of the smallest instance that has one.
    const Answer answer = evaluate(
        workload::read_text(R"j({"arrays": {"x": [2.5e9]}, "stages": [{"code": "s = sum(x)"}],
        "cpu": "c7i.8xlarge", "gpu": ["g6.xlarge", "g6.2xlarge"]})j"),
        test::catalog());
    CHECK(best(answer.market->fields.gpu, &Lineup::cheapest).id == "g6.2xlarge");
    CHECK(answer.results.back().fits());
    CHECK_THAT(answer.results.back().gpu_host_bytes, close_to(2e10));
    CHECK(best(answer.market->fields.cpu, &Lineup::cheapest).id != "c7i.large");
}

TEST_CASE("one price is not given to every instance") {
    const Answer answer = ranked(
        R"("cpu": "c7i.8xlarge", "gpu": ["g4dn.xlarge", "p5.4xlarge"], "price_per_hour": {"cpu": 1, "gpu": 1})");
    for (const Result& result : answer.results) {
        CHECK(result.economics->gpu.value().tariff.rent == result.gpu->offer.per_hour);
    }
    CHECK_THAT(answer.warnings.at(0), ContainsSubstring("cannot hold for several machines"));
}

} // namespace gpuadvise::study
