// json SEED ROUNDS: makes documents, and prints, parses, packs and compares them with JSON for
// Modern C++. The seed picks their shapes and contents.
#include <cstdio>
#include <nlohmann/json.hpp>
#include <random>

using nlohmann::json;

static std::string word(std::mt19937_64 &random)
{
    static const char *const parts[] = {"id", "name", "_", "value", " of ", "\"", "é", "time", "x"};
    std::string text;
    for (auto count = 1 + random() % 5; count; count--)
        text += parts[random() % (sizeof parts / sizeof *parts)];
    return text;
}

static json document(std::mt19937_64 &random, int depth)
{
    auto choice = depth > 4 ? random() % 6 : depth < 2 ? 6 + random() % 2 : random() % 8;
    if (choice == 0)
        return random() % 2 == 0;
    if (choice <= 2)
        return static_cast<int>(random() % 200000) - 1000;
    if (choice == 3)
        return static_cast<double>(random() % 100000) / 64;
    if (choice <= 5)
        return word(random);
    json whole = choice == 6 ? json::array() : json::object();
    for (auto count = 2 + random() % 9; count; count--)
        (choice == 6 ? whole.emplace_back() : whole[word(random)]) = document(random, depth + 1);
    return whole;
}

int main(int argc, char **argv)
try {
    if (argc != 3)
        return 2;
    std::mt19937_64 random(std::stoull(argv[1]));
    size_t sum = 0;
    for (long round = std::stol(argv[2]); round > 0; round--) {
        json original = document(random, 0);
        std::string text = original.dump(round % 2 ? 2 : -1);
        json parsed = json::parse(text);
        std::vector<uint8_t> packed = json::to_cbor(parsed);
        if (json::from_cbor(packed) != original)
            return 1;
        sum += text.size() + packed.size();
    }
    std::printf("%zu\n", sum);
    return 0;
} catch (const std::exception &) {
    return 1;
}
