// The stored number and coding of every table and column. They are part of the file format: add new numbers,
// and never change or reuse one.
#pragma once

#include "format/columns.hpp"
#include "format/names.hpp"
#include "format/vocabulary.hpp"

namespace wavelens::format::schema {

using columns::Delta;
using columns::FirstUse;
using columns::RowsBack;
using columns::Signed;

constexpr uint64_t kStringsTable = 1;
constexpr uint64_t kLastBatchMark = 2;

template <class BatchType>
void batch_tables(BatchType& batch, auto&& table) {
  table(3, batch.process);
  table(4, batch.clock);
  table(5, batch.tracks);
  table(6, batch.modules);
  table(7, batch.metrics);
  table(8, batch.losses);
  table(9, batch.facts);
  table(10, batch.locations);
  table(11, batch.nodes);
  table(12, batch.samples);
  table(13, batch.spans);
  table(14, batch.span_values);
  table(15, batch.counters);
  table(16, batch.instructions);
  table(17, batch.traced_functions);
  table(18, batch.callees);
  table(19, batch.calls);
}

template <class NamesType>
void names_tables(NamesType& names, auto&& table) {
  table(9, names.facts);
  table(32, names.functions);
  table(33, names.frames);
  table(34, names.sources);
  table(35, names.code);
  table(36, names.loops);
  table(37, names.disassembly);
}

void describe(const Process*, auto& column) {
  column(1, &Process::host);
  column(2, &Process::pid_namespace);
  column(3, &Process::pid);
  column(4, &Process::start_time);
  column(5, &Process::exec_count);
  column(6, &Process::parent_pid);
  column(7, &Process::name);
  column(8, &Process::command);
  column(9, &Process::rank, Signed{});
  column(10, &Process::rank_count);
  column(11, &Process::job);
}

void describe(const ClockSync*, auto& column) {
  column(1, &ClockSync::clock);
  column(2, &ClockSync::ticks, Delta{});
  column(3, &ClockSync::unix_ns, Delta{});
}

void describe(const Track*, auto& column) {
  column(1, &Track::key, Delta{});
  column(2, &Track::kind);
  column(3, &Track::name);
  column(4, &Track::tid, Delta{});
  column(5, &Track::device, Signed{});
}

void describe(const Module*, auto& column) {
  column(1, &Module::id);
  column(2, &Module::kind);
  column(3, &Module::path);
}

void describe(const Metric*, auto& column) {
  column(1, &Metric::name);
  column(2, &Metric::unit);
  column(3, &Metric::aggregation);
}

void describe(const Loss*, auto& column) {
  column(1, &Loss::source);
  column(2, &Loss::reason);
  column(3, &Loss::remedy);
  column(4, &Loss::count);
  column(5, &Loss::cpu_ns, Signed{});
}

void describe(const Fact*, auto& column) {
  column(1, &Fact::key);
  column(2, &Fact::value);
}

void describe(const Location*, auto& column) {
  column(1, &Location::kind);
  column(2, &Location::module);
  column(3, &Location::address, Delta{});
  column(4, &Location::name);
  column(5, &Location::file);
  column(6, &Location::frame_kind);
}

void describe(const Node*, auto& column) {
  column(1, &Node::parent, RowsBack{});
  column(2, &Node::location, FirstUse{});
}

void describe(const Sample*, auto& column) {
  column(1, &Sample::track);
  column(2, &Sample::metric);
  column(3, &Sample::ticks, Delta{});
  column(4, &Sample::value, Delta{});
  column(5, &Sample::stack, Delta{});
}

void describe(const Span*, auto& column) {
  column(1, &Span::track);
  column(2, &Span::ticks, Delta{});
  column(3, &Span::duration_ns, Signed{});
  column(4, &Span::category);
  column(5, &Span::name);
  column(6, &Span::bytes, Signed{});
  column(7, &Span::stack);
  column(8, &Span::link_out, Delta{});
  column(9, &Span::link_in, Delta{});
}

void describe(const TracedFunction*, auto& column) {
  column(1, &TracedFunction::module);
  column(2, &TracedFunction::name, Delta{});
  column(3, &TracedFunction::address, Delta{});
  column(4, &TracedFunction::size);
  column(5, &TracedFunction::skip_reason);
}

void describe(const Callee*, auto& column) {
  column(1, &Callee::name, Delta{});
  column(2, &Callee::stack, Delta{});
}

void describe(const Call*, auto& column) {
  column(1, &Call::callee);
  column(2, &Call::end_unix_ns, Delta{});
  column(3, &Call::duration_ns);
  column(4, &Call::track);
}

void describe(const SpanValue*, auto& column) {
  column(1, &SpanValue::span, Delta{});
  column(2, &SpanValue::name);
  column(3, &SpanValue::value, Signed{});
  column(4, &SpanValue::fraction);
}

void describe(const Counter*, auto& column) {
  column(1, &Counter::track);
  column(2, &Counter::name);
  column(3, &Counter::ticks, Delta{});
  column(4, &Counter::value);
}

void describe(const Instruction*, auto& column) {
  column(1, &Instruction::module);
  column(2, &Instruction::function);
  column(3, &Instruction::address, Delta{});
  column(4, &Instruction::text);
  column(5, &Instruction::file);
  column(6, &Instruction::line, Delta{});
  column(7, &Instruction::stack);
  column(8, &Instruction::metric);
  column(9, &Instruction::value, Signed{});
}

void describe(const FunctionRange*, auto& column) {
  column(1, &FunctionRange::start, Delta{});
  column(2, &FunctionRange::size);
  column(3, &FunctionRange::name, Delta{});
}

void describe(const AddressFrame*, auto& column) {
  column(1, &AddressFrame::address, Delta{});
  column(2, &AddressFrame::function, Delta{});
  column(3, &AddressFrame::file);
  column(4, &AddressFrame::line, Delta{});
  column(5, &AddressFrame::loop);
}

void describe(const Loop*, auto& column) {
  column(1, &Loop::header, Delta{});
  column(2, &Loop::parent);
  column(3, &Loop::frame);
  column(4, &Loop::file);
  column(5, &Loop::line, Delta{});
}

void describe(const Disassembly*, auto& column) {
  column(1, &Disassembly::address, Delta{});
  column(2, &Disassembly::size);
  column(3, &Disassembly::flow);
  column(4, &Disassembly::target);
  column(5, &Disassembly::text);
}

void describe(const SourceFile*, auto& column) {
  column(1, &SourceFile::path);
  column(2, &SourceFile::text);
}

void describe(const MachineCode*, auto& column) {
  column(1, &MachineCode::address, Delta{});
  column(2, &MachineCode::bytes);
}

}  // namespace wavelens::format::schema
