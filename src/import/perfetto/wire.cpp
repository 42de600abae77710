#include "import/perfetto/wire.hpp"

#include <bit>
#include <protozero/pbf_reader.hpp>

namespace wavelens::importers::pftrace {

double Field::real() const {
  return std::bit_cast<double>(value);
}

void Field::append_varints(std::vector<uint64_t>& numbers) const {
  if (!has_bytes) return numbers.push_back(value);
  const char* const end = bytes.data() + bytes.size();
  try {
    for (const char* next = bytes.data(); next != end;)
      numbers.push_back(protozero::decode_varint(&next, end));
  } catch (const protozero::exception&) {
    throw Malformed();
  }
}

void Field::append_fixed(std::vector<uint64_t>& numbers) const {
  if (!has_bytes) return numbers.push_back(value);
  if (bytes.size() % sizeof(uint64_t) != 0) throw Malformed();
  using Iterator = protozero::const_fixed_iterator<uint64_t>;
  numbers.insert(numbers.end(), Iterator(bytes.data()), Iterator(bytes.data() + bytes.size()));
}

Fields& Fields::operator++() {
  field_ = {};
  if (rest_.empty()) return *this;
  try {
    protozero::pbf_reader reader(rest_.data(), rest_.size());
    reader.next();
    field_.number = reader.tag();
    switch (reader.wire_type()) {
      case protozero::pbf_wire_type::varint:
        field_.value = reader.get_uint64();
        break;
      case protozero::pbf_wire_type::fixed64:
        field_.value = reader.get_fixed64();
        break;
      case protozero::pbf_wire_type::fixed32:
        field_.value = reader.get_fixed32();
        break;
      default:
        const protozero::data_view view = reader.get_view();
        field_.bytes = {view.data(), view.size()};
        field_.has_bytes = true;
    }
    rest_.remove_prefix(rest_.size() - reader.length());
  } catch (const protozero::exception&) {
    throw Malformed();
  }
  return *this;
}

Field find_field(std::string_view message, uint32_t number) {
  Field found;
  for (const Field& field : Fields(message)) {
    if (field.number == number) found = field;
  }
  return found;
}

}  // namespace wavelens::importers::pftrace
