// EnTT on the workloads of src/workloads.rs and src/data.rs, with the same data and checksums.
//
// Reads lines of "<entt|entt_grp> <workload> <scale>", runs each once on a fresh registry, and answers
// "<ns per entity> <checksum>" or "skip". The Rust runner drives it (--entt=PROGRAM).
//
// entt_grp owns (Position, Velocity) always, excluding Frozen in iterate_mixed, and
// (Health, Poisoned) where the workload has those components.
//
// EnTT's default 32-bit id has room for 2^20 entities, so larger worlds get a 64-bit one.

#include <entt/entity/registry.hpp>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <iostream>
#include <malloc.h>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using Slots = std::vector<u32>;

enum class LargeEntity : u64 {};

constexpr u32 N = 100'000;

struct Position { float x, y, z; };
struct Velocity { float x, y, z; };
struct Health { int value; };
struct Poisoned { int damage, frames; };
struct Frozen {};
template<u32 I> struct Extra { u32 value; };

Position position(u32 slot) { return {float(slot & 1023), float(slot >> 10), float(slot)}; }
Velocity velocity(u32 slot) { return {float(1 + (slot & 3)), float(1 + (slot & 7)), 0}; }
Health health(u32 slot) { return {int(1 + slot % 100)}; }
Poisoned poison(u32 slot) { return {int(5 + slot % 11), int(2 + slot % 7)}; }

constexpr auto advance = [](Position &p, const Velocity &v) {
    p.x += v.x;
    p.y += v.y;
    p.z += v.z;
};

// Yields Make(0), Make(1), ... for the batch call.
template<auto Make> struct Generator {
    using value_type = decltype(Make(0));
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = value_type;
    using iterator_category = std::input_iterator_tag;

    u32 slot = 0;
    value_type operator*() const { return Make(slot); }
    Generator &operator++() { return ++slot, *this; }
};

u32 bits(float value) {
    u32 out;
    std::memcpy(&out, &value, sizeof out);
    return out;
}

u64 mix(u64 z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

Slots all_slots(u32 n) {
    Slots slots(n);
    std::iota(slots.begin(), slots.end(), 0);
    return slots;
}

struct Rng {
    u64 state = 42;

    u32 below(u32 n) { return mix(state += 0x9e3779b97f4a7c15) % n; }

    Slots pick(Slots &pool, u32 count) {
        for(u32 i = 0; i < count; ++i) std::swap(pool[i], pool[i + below(pool.size() - i)]);
        return {pool.begin(), pool.begin() + count};
    }

    // One pick of `first` slots, then `frames` picks of `count`.
    std::vector<Slots> schedule(u32 n, u32 first, u32 frames = 0, u32 count = 0) {
        Slots pool = all_slots(n);
        std::vector<Slots> picks{pick(pool, first)};
        while(frames--) picks.push_back(pick(pool, count));
        return picks;
    }
};

std::int64_t thread_nanos() {
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

// Each workload method returns the number to divide its time by.
template<typename Entity, bool Grouped> struct Trial {
    using Ids = std::vector<Entity>;

    u32 n;
    entt::basic_registry<Entity> world;
    Rng rng;
    std::int64_t nanos = 0;
    u64 checksum = 0;

    // `flatten` matters: in a file this size GCC otherwise runs out of inlining budget.
    template<typename Work> [[gnu::noinline, gnu::flatten]] void time(Work work) {
        const auto start = thread_nanos();
        work();
        nanos += thread_nanos() - start;
    }

    template<typename Pass> void repeat(u32 passes, Pass pass) {
        checksum += pass(0);
        time([&] {
            for(u32 i = 1; i <= passes; ++i) {
                checksum += pass(i);
                asm volatile("" ::: "memory");
            }
        });
    }

    // Through a const registry, which creates no pools: each pool slows `destroy`.
    void digest() {
        const auto &all = world;
        for(const auto id: all.template view<Position>()) {
            const auto &p = all.template get<Position>(id);
            const auto add = [&](u64 tag, u64 a, u32 b) {
                checksum += mix(mix(tag << 32 | u32(p.z)) ^ (a << 32 | b));
            };
            add(1, bits(p.x), bits(p.y));
            if(const auto *v = all.template try_get<Velocity>(id)) add(2, bits(v->x), bits(v->y));
            if(const auto *h = all.template try_get<Health>(id)) add(3, u32(h->value), 0);
            if(const auto *x = all.template try_get<Poisoned>(id)) add(4, x->damage, x->frames);
        }
    }

    template<typename A, typename B, typename... Without> auto query() {
        if constexpr(Grouped) {
            return world.template group<A, B>(entt::get<>, entt::exclude<Without...>);
        } else {
            return world.template view<A, B>(entt::exclude<Without...>);
        }
    }

    // A function from a slot to a new entity, with the pools looked up once.
    auto spawner() {
        query<Position, Velocity>();
        return [this, &p = world.template storage<Position>(), &v = world.template storage<Velocity>(),
                &h = world.template storage<Health>()](u32 slot) {
            const auto id = world.create();
            p.emplace(id, position(slot));
            v.emplace(id, velocity(slot));
            h.emplace(id, health(slot));
            return id;
        };
    }

    Ids populate() {
        const auto make = spawner();
        Ids ids;
        for(u32 slot = 0; slot < n; ++slot) ids.push_back(make(slot));
        return ids;
    }

    Ids populate_shuffled() {
        const Ids ids = populate();
        Ids shuffled;
        const auto order = rng.schedule(n, n);
        for(const u32 slot: order[0]) shuffled.push_back(ids[slot]);
        return shuffled;
    }

    Ids batch_of_movers() {
        Ids ids(n);
        world.template storage<Entity>().reserve(n);
        world.create(ids.begin(), ids.end());
        fill<position>(ids);
        fill<velocity>(ids);
        return ids;
    }

    template<auto Make> void fill(const Ids &ids) {
        auto &pool = world.template storage<decltype(Make(0))>();
        pool.reserve(ids.size());
        pool.insert(ids.begin(), ids.end(), Generator<Make>{});
    }

    template<u32... I> void add_extras(Entity id, u32 mask, std::integer_sequence<u32, I...>) {
        ((mask >> I & 1 ? void(world.template emplace<Extra<I>>(id, 0u)) : void()), ...);
    }

    u32 iterate(u32 passes) {
        const auto moving = query<Position, Velocity>();
        batch_of_movers();
        repeat(passes, [&](u32) { return moving.each(advance), 0; });
        return n * passes;
    }

    u32 iterate_mixed(u32 passes) {
        query<Position, Velocity, Frozen>();
        Ids ids;
        for(u32 slot = 0; slot < n; ++slot) {
            const auto id = ids.emplace_back(world.create());
            world.template emplace<Position>(id, position(slot));
            add_extras(id, rng.below(256), std::make_integer_sequence<u32, 8>{});
            if(rng.below(10) == 0) world.template emplace<Frozen>(id);
        }
        u32 matched = 0;
        const auto movers = rng.schedule(n, n / 2);
        for(const u32 slot: movers[0]) {
            world.template emplace<Velocity>(ids[slot], velocity(slot));
            matched += !world.template all_of<Frozen>(ids[slot]);
        }
        // Made now, because a view picks its shortest pool when it is made.
        const auto moving = query<Position, Velocity, Frozen>();
        repeat(passes, [&](u32) { return moving.each(advance), 0; });
        return matched * passes;
    }

    u32 spawn() {
        const auto make = spawner();
        time([&] { for(u32 slot = 0; slot < n; ++slot) make(slot); });
        return n;
    }

    u32 spawn_batch() {
        query<Position, Velocity>();
        time([&] { fill<health>(batch_of_movers()); });
        return n;
    }

    u32 destroy() {
        const Ids ids = populate_shuffled();
        digest();
        time([&] { for(const auto id: ids) world.destroy(id); });
        return n;
    }

    u32 destroy_batch() {
        const Ids ids = populate_shuffled();
        digest();
        time([&] { world.destroy(ids.begin(), ids.end()); });
        return n;
    }

    u32 add_remove() {
        query<Health, Poisoned>();
        const Ids ids = populate();
        world.template insert<Extra<0>>(ids.begin(), ids.end());
        auto &pool = world.template storage<Poisoned>();
        time([&] { for(u32 slot = 0; slot < n; ++slot) pool.emplace(ids[slot], poison(slot)); });
        digest();
        time([&] { for(const auto id: ids) pool.erase(id); });
        return n;
    }

    u32 random_get(u32 passes) {
        const Ids ids = populate_shuffled();
        const auto view = world.template view<const Position, const Health>();
        repeat(passes, [&](u32) {
            u64 sum = 0;
            for(const auto id: ids) {
                const auto [p, h] = view.get(id);
                sum += u64(bits(p.x) ^ bits(p.y) ^ bits(p.z)) + h.value;
            }
            return sum;
        });
        return n * passes;
    }

    u32 react(u32 frames, u32 count) {
        const Ids ids = populate();
        std::vector<std::vector<std::pair<Entity, int>>> writes;
        for(const Slots &slots: rng.schedule(n, std::max(count, n / 100), frames, count)) {
            auto &frame = writes.emplace_back();
            const int base = 1000 * writes.size();
            for(const u32 slot: slots) frame.emplace_back(ids[slot], base + health(slot).value);
        }
        auto &healths = world.template storage<Health>();
        auto &changed = world.template storage<entt::reactive>();
        changed.template on_update<Health>();
        repeat(frames, [&](u32 frame) {
            for(const auto &write: writes[frame]) {
                healths.patch(write.first, [&](Health &h) { h.value = write.second; });
            }
            u64 sum = 0;
            for(const auto id: changed) sum += healths.get(id).value;
            changed.clear();
            return sum;
        });
        return count * frames;
    }

    u32 frames(u32 count) {
        query<Health, Poisoned>();
        Ids ids = populate(), expired;
        const auto schedule = rng.schedule(n, n / 100, count, n / 100);
        const auto make = spawner();
        auto &positions = world.template storage<Position>();
        auto &poisoned = world.template storage<Poisoned>();
        Slots dead;
        repeat(count, [&](u32 frame) {
            expired.clear();
            dead.clear();
            query<Position, Velocity>().each(advance);
            for(const u32 slot: schedule[frame]) {
                const auto id = ids[slot];
                if(poisoned.contains(id)) poisoned.get(id) = poison(slot);
                else poisoned.emplace(id, poison(slot));
            }
            query<Health, Poisoned>().each([&](Entity id, Health &h, Poisoned &x) {
                h.value -= x.damage;
                if(--x.frames == 0) expired.push_back(id);
            });
            for(const auto id: expired) poisoned.erase(id);
            world.template view<const Health>().each([&](Entity id, const Health &h) {
                if(h.value <= 0) dead.push_back(u32(positions.get(id).z));
            });
            for(const u32 slot: dead) world.destroy(ids[slot]);
            for(const u32 slot: dead) ids[slot] = make(slot);
            return dead.size();
        });
        return n * count;
    }

    // Zero for a workload that is skipped.
    u32 run(const std::string &name) {
        if(name == "iterate_10k") return iterate(500);
        if(name == "iterate_1m") return iterate(8);
        if(name == "iterate_mixed") return iterate_mixed(40);
        if(name == "spawn") return spawn();
        if(name == "spawn_batch") return spawn_batch();
        if(name == "destroy") return destroy();
        if(name == "destroy_batch") return destroy_batch();
        if(name == "add_remove") return add_remove();
        if(name == "random_get") return random_get(5);
        if(name == "react_1pct" && !Grouped) return react(100, n / 100);
        if(name == "react_all" && !Grouped) return react(4, n);
        if(name == "react_sparse" && !Grouped) return react(50, 100);
        if(name == "frame") return frames(20);
        return 0;
    }
};

u32 entities(const std::string &name) {
    if(name == "iterate_10k") return N / 10;
    return name == "iterate_1m" || name == "react_sparse" ? N * 10 : N;
}

template<typename Entity, bool Grouped> void answer(const std::string &name, u32 n) {
    Trial<Entity, Grouped> trial{n};
    if(const u32 units = trial.run(name)) {
        trial.digest();
        std::printf("%f %016lx\n", double(trial.nanos) / units, trial.checksum);
    } else {
        std::puts("skip");
    }
}

} // namespace

int main() {
    // As `keep_heap_warm` in src/meter.rs.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    std::string contender, name;
    for(u32 scale; std::cin >> contender >> name >> scale;) {
        const u32 n = entities(name) * scale;
        const bool grouped = contender == "entt_grp";
        if(n < entt::entt_traits<entt::entity>::entity_mask) {
            grouped ? answer<entt::entity, true>(name, n) : answer<entt::entity, false>(name, n);
        } else {
            grouped ? answer<LargeEntity, true>(name, n) : answer<LargeEntity, false>(name, n);
        }
        std::fflush(stdout);
    }
}
