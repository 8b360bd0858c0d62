#include "table.h"

#include <iomanip>
#include <map>
#include <ostream>
#include <sstream>

namespace bench {

namespace {

std::string number(double Value, int Places) {
  std::ostringstream Text;
  Text << std::fixed << std::setprecision(Places) << Value;
  return Text.str();
}

std::string duration(double Seconds) {
  if (Seconds < 1e-5)
    return number(Seconds * 1e9, 0) + "ns";
  return Seconds < 1e-2 ? number(Seconds * 1e6, 1) + "us"
                        : number(Seconds * 1e3, 1) + "ms";
}

std::string targetName(Target Goal) {
  if (Goal.Kind == Target::None)
    return "-";
  return Goal.Kind == Target::Speedup ? number(Goal.Value, 2) + "x"
                                      : "+" + number(Goal.Value, 0) + "ns";
}

std::string remark(const Row &Each) {
  if (Each.Goal.Kind == Target::ExtraNanoseconds)
    return (Each.Ours < Each.Peer ? "" : "+") +
           number((Each.Ours - Each.Peer) * 1e9, 0) + "ns";
  if (Each.Bytes < MiB)
    return Each.Note;
  const double Gigabytes = static_cast<double>(Each.Bytes) / 1e9;
  return number(Gigabytes / Each.Ours, 1) + "/" +
         number(Gigabytes / Each.Peer, 1) + " GB/s";
}

void printLine(std::ostream &Out, const std::string &Work,
               const std::vector<std::string> &Cells, const std::string &Last) {
  Out << std::left << std::setw(52) << Work << std::right;
  for (const std::string &Cell : Cells)
    Out << ' ' << std::setw(8) << Cell;
  Out << (Last.empty() ? "" : " ") << Last << '\n';
}

} // namespace

void printTable(std::ostream &Out, const std::vector<Row> &Rows, bool Heading) {
  if (Heading)
    printLine(Out, "work/peer", {"ours", "peer", "ratio", "target", "result"},
              "");
  std::map<std::string, int> Verdicts;
  for (const Row &Each : Rows) {
    ++Verdicts[Each.verdict()];
    const std::string Name = Each.Work + "/" + Each.PeerName;
    if (Each.Error.empty())
      printLine(Out, Name,
                {duration(Each.Ours), duration(Each.Peer),
                 number(Each.ratio(), 2) + "x", targetName(Each.Goal),
                 Each.verdict()},
                remark(Each));
    else
      printLine(Out, Name, {"error:"}, Each.Error);
  }
  if (Heading)
    Out << Verdicts["met"] << " met, " << Verdicts["short"] << " short, "
        << Verdicts["error"] << " failed\n";
  Out.flush();
}

void printCSV(std::ostream &Out, const std::vector<Row> &Rows) {
  Out << "work,peer,ours_ns,peer_ns,ratio,target,result,bytes,note\n";
  for (const Row &Each : Rows) {
    const bool Ran = Each.Error.empty();
    Out << Each.Work << ',' << Each.PeerName << ','
        << (Ran ? number(Each.Ours * 1e9, 1) + "," +
                      number(Each.Peer * 1e9, 1) + "," + number(Each.ratio(), 3)
                : ",,")
        << ',' << targetName(Each.Goal) << ',' << Each.verdict() << ','
        << Each.Bytes << ','
        << std::quoted(Ran ? Each.Note : Each.Error, '"', '"') << '\n';
  }
}

} // namespace bench
