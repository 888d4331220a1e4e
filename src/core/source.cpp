#include "gpuadvise/core/source.hpp"

#include "core/files.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"

#include <iconv.h>

#include <cstdint>

namespace gpuadvise {
namespace {

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

/// The name of the encoding, or null for UTF-8. JSON starts with an ASCII character, so UTF-16
/// shows even without a byte order mark.
const char* encoding_of(std::string_view bytes) {
    using namespace std::string_view_literals;
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("{\0"sv)) {
        return "UTF-16LE";
    }
    return bytes.starts_with("\xFE\xFF") || bytes.starts_with("\0{"sv) ? "UTF-16BE" : nullptr;
}

/// The text ends in invalid UTF-8 where the bytes stop making sense, which is then reported.
std::string to_utf8(std::string bytes, const char* encoding) {
    iconv_t decoder = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(decoder) == -1) {
        return bytes;
    }
    std::string text(2 * bytes.size(), '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t unread = bytes.size();
    std::size_t room = text.size();
    iconv(decoder, &from, &unread, &to, &room);
    iconv_close(decoder);
    text.resize(text.size() - room);
    return unread == 0 ? text : text + '\xFF';
}

void check_encoding(const std::shared_ptr<const Source>& source) {
    const std::string_view text = source->text;
    for (std::size_t at = 0; at < text.size();) {
        const Character c = first_character(text.substr(at));
        if (c.code == 0) {
            throw InputError({source, at, 1}, "this is not UTF-8 or UTF-16 text",
                             "save the file as plain text with the encoding UTF-8");
        }
        at += c.bytes;
    }
}

std::string_view text_before(const Place& place) {
    return std::string_view(place.source->text).substr(0, place.offset);
}

} // namespace

std::size_t Place::line() const {
    if (!source) {
        return 0;
    }
    std::size_t number = 1;
    char previous = ' ';
    for (const char c : text_before(*this)) {
        if (c == '\r' || (c == '\n' && previous != '\r')) {
            ++number;
        }
        previous = c;
    }
    return number;
}

std::size_t Place::column() const {
    if (!source) {
        return 0;
    }
    const std::string_view before = text_before(*this);
    return count_characters(before.substr(before.find_last_of("\r\n") + 1)) + 1;
}

std::shared_ptr<const Source> read_source(const std::string& path) {
    if (path == "-") {
        return make_source("<stdin>", read_bytes(path));
    }
    return make_source(path, read_bytes(path), folder_of(path));
}

std::shared_ptr<const Source> make_source(std::string name, std::string bytes, std::string folder) {
    check_file_size(name, bytes.size());
    if (const char* encoding = encoding_of(bytes)) {
        bytes = to_utf8(std::move(bytes), encoding);
    }
    if (bytes.starts_with(utf8_mark)) {
        bytes.erase(0, utf8_mark.size());
    }
    auto source = std::make_shared<const Source>(
        Source{std::move(name), std::move(bytes), std::move(folder)});
    check_encoding(source);
    return source;
}

} // namespace gpuadvise
