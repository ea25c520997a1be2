// yaml FILE ROUNDS: loads a document with yaml-cpp, and converts its scalars. Those that are no
// numbers throw.
#include <cstdio>
#include <yaml-cpp/yaml.h>

static size_t weigh(const YAML::Node &node)
{
    size_t sum = 0;
    if (node.IsMap()) {
        for (const auto &member : node)
            sum += member.first.Scalar().size() + weigh(member.second);
    } else if (node.IsSequence()) {
        for (const auto &item : node)
            sum += weigh(item);
    } else if (node.Scalar().size() == 3) {
        try {
            sum += node.as<unsigned>();
        } catch (const YAML::BadConversion &) {
            sum++;
        }
    }
    return sum;
}

int main(int argc, char **argv)
try {
    if (argc != 3)
        return 2;
    size_t sum = 0;
    for (long round = std::stol(argv[2]); round > 0; round--)
        sum += weigh(YAML::LoadFile(argv[1]));
    std::printf("%zu\n", sum);
    return 0;
} catch (const std::exception &) {
    return 1;
}
