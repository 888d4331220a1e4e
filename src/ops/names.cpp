#include "ops/names.hpp"

#include "ops/rules.hpp"

#include <algorithm>
#include <array>

// From a call as it is written to its row.
namespace gpuadvise::ops {
namespace {

struct Listed {
    Name name;
    const Row* row = nullptr;
    std::uint16_t next = 0; ///< in its bucket; 0 ends the chain
};

/// Every name, hashed by its last part. It points into the rows, and copies no text.
class NameIndex {
public:
    NameIndex() {
        listed_.reserve(2 * buckets_.size());
        listed_.emplace_back();
        for (const Family& family : families()) {
            for (const Row& row : family.rows) {
                for (std::string_view names = row.names; !names.empty();) {
                    listed_.push_back({read_name(take_until(names, " ")), &row});
                }
            }
        }
        for (std::size_t index = listed_.size(); index-- > 1;) { // chains keep the table's order
            listed_[index].next = std::exchange(buckets_[bucket_of(listed_[index].name.last)],
                                                static_cast<std::uint16_t>(index));
        }
    }

    template <typename Visit> void each(std::string_view last, const Visit& visit) const {
        for (std::uint16_t at = buckets_[bucket_of(last)]; at != 0; at = listed_[at].next) {
            if (listed_[at].name.last == last) {
                visit(listed_[at]);
            }
        }
    }

private:
    [[nodiscard]] std::size_t bucket_of(std::string_view last) const {
        return std::hash<std::string_view>{}(last) % buckets_.size();
    }

    std::vector<Listed> listed_;
    std::array<std::uint16_t, 1024> buckets_{};
};

Library first_library(unsigned libraries) {
    if (libraries == 0 || (libraries & in_numpy) != 0) {
        return Library::numpy;
    }
    return (libraries & in_torch) != 0 ? Library::torch : Library::jax;
}

bool has_root(const Name& name, std::string_view root) {
    return name.root == root || (name.root == "*" && has_word("np torch jnp", root)) ||
           (name.root == "+" && has_word("np jnp", root));
}

/// In np.random or scipy.ndimage, a name such as `power` or `sum` means something else.
bool has_usual_names(const Name& module) {
    return module.path.empty() || has_word("linalg fft special nn", module.path);
}

constexpr int no_claim = 9;

/// How good a claim a row's name has to `module`.x: 0 is the best.
int claim_in_module(const Name& name, const Name& module) {
    if ((has_root(name, module.root) && name.path == module.path) ||
        (name.root == "rng" && module.root == "np" && module.path == "random")) {
        return 0;
    }
    const bool mirrored = (module.root == "jnp" && has_root(name, "np")) ||
                          (module.root == "jsp" && name.root == "scipy") ||
                          (module.root == "scipy" && module.path == "fft" && has_root(name, "np"));
    if (mirrored && name.path == module.path) {
        return 1;
    }
    return name.root.empty() && has_word("np torch jnp jsp jax lax scipy F math", module.root) &&
                   has_usual_names(module)
               ? 2
               : no_claim;
}

int claim_as_method(const Name& name, Library library) {
    const bool own = (name.libraries() & bit_of(library)) != 0;
    if (name.is_method()) {
        return own ? 0 : 3;
    }
    if (has_word("aten lax math rng", name.root) || !has_usual_names(name)) {
        return no_claim;
    }
    if (name.root.empty()) {
        return 2;
    }
    return name.path.empty() ? (own ? 1 : 4) : 5;
}

int claim_as_bare(const Name& name) {
    if (name.root.empty()) {
        return 0;
    }
    const bool of_object = name.path.find('.') != std::string_view::npos &&
                           !name.path.starts_with("lib") && !name.path.starts_with("spatial");
    if (name.is_method() || has_word("aten lax", name.root) || of_object ||
        has_word("add subtract multiply maximum minimum cuda", name.path)) {
        return no_claim;
    }
    if (name.root == "math") {
        return 5;
    }
    return (first_library(name.libraries()) == Library::numpy ? 1 : 3) +
           (name.path.empty() ? 0 : 1);
}

struct Claim {
    int rank = 0;
    const Listed* listed = nullptr;
};

std::vector<Claim> claims_to(const Written& call, const Name& module, std::string_view last) {
    static const NameIndex index;
    std::vector<Claim> claims;
    index.each(last, [&](const Listed& listed) {
        int rank = 0;
        if (call.method) {
            rank = claim_as_method(listed.name, call.library);
        } else {
            rank = call.module.empty() ? claim_as_bare(listed.name)
                                       : claim_in_module(listed.name, module);
        }
        if (rank != no_claim) {
            claims.insert(std::ranges::upper_bound(claims, rank, {}, &Claim::rank),
                          {rank, &listed});
        }
    });
    return claims;
}

Library meaning_of(const Written& call, const Name& module, const Name& name) {
    if (!call.method && !call.module.empty()) {
        return first_library(module.libraries());
    }
    const bool own = call.method && (name.libraries() & bit_of(call.library)) != 0;
    return own ? call.library : first_library(name.libraries());
}

Match match_plain(const Written& call) {
    const Name module = module_name(call.module);
    std::vector<Claim> claims = claims_to(call, module, call.name);
    Match found;
    if (claims.empty() && call.name.ends_with('_') && !call.arguments.empty()) {
        claims = claims_to(call, module, call.name.substr(0, call.name.size() - 1));
        found.in_place = true;
    }
    for (const Claim& claim : claims) {
        const Row& row = *claim.listed->row;
        const Library library = meaning_of(call, module, claim.listed->name);
        // A method that does not fit its own library's signature may be written in another's.
        const bool torch_first = library == Library::torch;
        for (const bool torch : {torch_first, !torch_first}) {
            const bool differs = !row.torch_signature.empty();
            if (torch != torch_first && !differs) {
                continue;
            }
            std::string fault = bind(torch && differs ? row.torch_signature : row.signature,
                                     call.arguments, found.parameters);
            if (found.row == nullptr || fault.empty()) {
                found.row = &row;
                found.library = library;
                found.native = torch == torch_first && (call.method || !call.module.empty()) &&
                               claim.rank <= (call.method ? 1 : 0) &&
                               claim.listed->name.root != "rng";
                found.fault = std::move(fault);
            }
            if (found.fault.empty()) {
                return found;
            }
        }
    }
    return found;
}

} // namespace

unsigned Name::libraries() const {
    if (has_word("* . math", root)) {
        return everywhere;
    }
    if (root == "+") {
        return in_numpy | in_jax;
    }
    if (has_word("torch F aten Tensor", root)) {
        return in_torch;
    }
    if (has_word("jnp jsp jax lax Array", root)) {
        return in_jax;
    }
    return root.empty() ? 0 : in_numpy;
}

bool Name::is_method() const {
    return has_word(". ndarray Tensor Array", root);
}

std::string Name::in(Library library) const {
    constexpr std::array roots{"np", "torch", "jnp"};
    std::string text(root == "aten" ? "torch.ops.aten" : root);
    if (root == "*" || root == "+") {
        text = roots.at(static_cast<std::size_t>(library));
    }
    for (const std::string_view part : {path, last}) {
        text.append(text.empty() || part.empty() ? "" : ".").append(part);
    }
    return text;
}

Name read_name(std::string_view word) {
    Name name;
    if (word.front() == '*' || word.front() == '+' || word.front() == '.') {
        name.root = word.substr(0, 1);
        word.remove_prefix(1);
    } else if (word.find('.') != std::string_view::npos) {
        name.root = take_until(word, ".");
    }
    const std::size_t dot = word.rfind('.');
    name.path = dot == std::string_view::npos ? "" : word.substr(0, dot);
    name.last = word.substr(dot + 1);
    return name;
}

Name module_name(std::string_view module) {
    constexpr auto roots = std::to_array<std::array<std::string_view, 2>>({
        {"numpy", "np"},
        {"jax.numpy", "jnp"},
        {"jax.scipy", "jsp"},
        {"jax.lax", "lax"},
        {"torch.nn.functional", "F"},
        {"torch.ops.aten", "aten"},
        {"cmath", "math"},
    });
    for (const auto& [full, root] : roots) {
        if (module.starts_with(full) && (module == full || module[full.size()] == '.')) {
            return {root, module.substr(std::min(module.size(), full.size() + 1))};
        }
    }
    const std::string_view root = take_until(module, ".");
    return {root, module == "fftpack" ? "fft" : module};
}

std::string_view Row::name() const {
    return read_name(names.substr(0, names.find(' '))).last;
}

Match match(const Written& call) {
    Written plain = call;
    std::string module;
    if (const std::size_t dot = call.name.rfind('.'); dot != std::string_view::npos) {
        module = std::string(call.module.empty() ? "numpy" : call.module) + '.';
        module += call.name.substr(0, dot);
        plain.module = module;
        plain.name = call.name.substr(dot + 1);
    }
    const Value* receiver =
        call.method && !call.arguments.empty() ? call.arguments.data() : nullptr;
    if (receiver != nullptr && receiver->is == Value::Is::opaque && receiver->text == "generator") {
        Match found = match_plain(
            {call.library, "numpy.random", call.name, false, call.arguments.subspan(1)});
        if (found.row != nullptr) {
            found.skipped = 1;
            found.native = false;
            for (Parameter& parameter : found.parameters) {
                std::ranges::for_each(parameter.given, [](std::size_t& index) { ++index; });
            }
            return found;
        }
    }
    if (receiver != nullptr && (receiver->is == Value::Is::at || is_sparse(*receiver))) {
        plain.module = is_sparse(*receiver) ? "scipy.sparse.csr_array" : "jax.numpy.ndarray.at";
        plain.method = false;
    }
    Match found = match_plain(plain);
    if (plain.method != call.method) {
        found = found.row == nullptr && is_sparse(*receiver) ? match_plain(call) : found;
        found.native = false;
    }
    return found;
}

const Row* find_operation(std::string_view name) {
    const Row* found = match({.name = name}).row;
    return found != nullptr ? found : match({.name = name, .method = true}).row;
}

bool is_operation(std::string_view module, std::string_view name, bool method) {
    const Value receiver;
    return match({Library::numpy, module, name, method, {&receiver, 1}}).row != nullptr;
}

} // namespace gpuadvise::ops
