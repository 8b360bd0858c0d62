// Streams, events, callbacks and graphs.

#include "stand_in/driver.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>

namespace acxxel::stand_in {
namespace {

using Clock = std::chrono::steady_clock;

struct Event {
  Context *Owner = current();
  bool Timed = false;
  std::vector<Point> Points;
  std::shared_ptr<Clock::time_point> Time;
  std::shared_ptr<Graph> Capture;
};
using Events = Table<CUevent, Event>;
using Graphs = Table<CUgraph, Graph>;
using Instances = Table<CUgraphExec, Graph>;

std::mutex &Mutex = *new std::mutex;
std::condition_variable &Progress = *new std::condition_variable;
/// Those that have work, destroyed or not.
std::set<std::shared_ptr<Stream>> &Busy =
    *new std::set<std::shared_ptr<Stream>>;
thread_local bool InStream = false;

bool reached(const std::vector<Point> &Points) {
  return std::all_of(Points.begin(), Points.end(), [](const Point &Each) {
    return Each.first->Done >= Each.second;
  });
}

void serve(const std::shared_ptr<Stream> &Own) {
  InStream = true;
  std::unique_lock Lock(Mutex);
  while (Progress.wait_for(Lock, std::chrono::milliseconds(20),
                           [&] { return !Own->Due.empty(); })) {
    const Step Next = std::move(Own->Due.front());
    Own->Due.pop_front();
    Progress.wait(Lock, [&] { return reached(Next.After); });
    Lock.unlock();
    if (Next.Work &&
        (Next.EvenAfterFailure || Own->Owner->Failure == CUDA_SUCCESS))
      Next.Work();
    Lock.lock();
    ++Own->Done;
    Progress.notify_all();
  }
  Busy.erase(Own);
}

std::vector<Point> allWork() {
  std::vector<Point> Ends;
  for (const std::shared_ptr<Stream> &Each : Busy)
    if (Each->Owner == current())
      Ends.push_back(Each->end());
  return Ends;
}

void requireNoCapture() {
  for (const auto &[Handle, Each] : Streams::all())
    require(!Each->Capture || Each->Owner != current(),
            "nothing waits for a whole context while it captures");
}

CUresult query(const std::vector<Point> &Points) {
  const CUresult Failure = current()->Failure;
  return Failure != CUDA_SUCCESS || reached(Points) ? Failure
                                                    : CUDA_ERROR_NOT_READY;
}

/// Runs \p Work with the driver locked, on a stream that is not capturing.
template <typename Body> CUresult outsideCapture(CUstream Handle, Body Work) {
  Call Lock;
  Stream &Own = *Streams::own(Handle);
  if (!Own.Capture)
    return Work(Lock, Own);
  Own.Capture->Invalid = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

void offerQueues() {
  ACXXEL_OFFER(cuStreamCreateWithPriority, 5050,
               [](CUstream *Out, unsigned, int) {
                 const Call Lock;
                 return answer(Out, Streams::add(std::make_shared<Stream>()));
               });
  ACXXEL_OFFER(cuStreamDestroy, 4000, Streams::destroy);
  ACXXEL_OFFER(cuStreamGetCtx, 9020, [](CUstream Handle, CUcontext *Out) {
    const Call Lock;
    return Handle ? answer(Out, reinterpret_cast<CUcontext>(
                                    Streams::find(Handle)->Owner))
                  : CUDA_ERROR_NOT_SUPPORTED;
  });
  ACXXEL_OFFER(cuStreamSynchronize, 2000, [](CUstream Handle) {
    return outsideCapture(Handle, [](Call &Lock, Stream &Own) {
      return waitFor(Lock, {Own.end()});
    });
  });
  ACXXEL_OFFER(cuStreamQuery, 2000, [](CUstream Handle) {
    return outsideCapture(
        Handle, [](Call &, Stream &Own) { return query({Own.end()}); });
  });
  ACXXEL_OFFER(cuStreamAddCallback, 5000,
               [](CUstream Handle, CUstreamCallback Run, void *Data, unsigned) {
                 return outsideCapture(Handle, [=](Call &, Stream &Own) {
                   const auto Work = [=, Owner = Own.Owner] {
                     Run(Handle, Owner->Failure, Data);
                   };
                   return Own.add({Work, {}, true});
                 });
               });
  ACXXEL_OFFER(cuLaunchHostFunc, 10000,
               [](CUstream Handle, CUhostFn Run, void *Data) {
                 const Call Lock;
                 return Streams::own(Handle)->add({[=] { Run(Data); }});
               });
  ACXXEL_OFFER(cuCtxSynchronize, 2000, [] {
    Call Lock;
    requireNoCapture();
    return waitForDevice(Lock);
  });
}

void offerEvents() {
  ACXXEL_OFFER(cuEventCreate, 2000, [](CUevent *Out, unsigned Flags) {
    const Call Lock;
    *Out = Events::add(std::make_shared<Event>());
    return answer(&Events::own(*Out)->Timed, Flags != CU_EVENT_DISABLE_TIMING);
  });
  ACXXEL_OFFER(cuEventDestroy, 4000, Events::destroy);
  ACXXEL_OFFER(cuEventRecord, 2000, [](CUevent Handle, CUstream Where) {
    const Call Lock;
    Event &Own = *Events::own(Handle);
    Stream &Queue = *Streams::own(Where);
    Own.Capture = Queue.Capture;
    if (Own.Capture)
      return CUDA_SUCCESS;
    Own.Time = std::make_shared<Clock::time_point>();
    const CUresult Result =
        Queue.add({[Time = Own.Time] { *Time = Clock::now(); }});
    Own.Points = {Queue.end()};
    return Result;
  });
  ACXXEL_OFFER(cuCtxRecordEvent, 12050, [](CUcontext Whole, CUevent Handle) {
    const Call Lock;
    require(contextOf(Whole) == current(), "the fence's context is current");
    requireNoCapture();
    Events::own(Handle)->Points = allWork();
    return current()->Failure.load();
  });
  ACXXEL_OFFER(cuEventQuery, 2000, [](CUevent Handle) {
    const Call Lock;
    return query(Events::own(Handle)->Points);
  });
  ACXXEL_OFFER(cuEventSynchronize, 2000, [](CUevent Handle) {
    Call Lock;
    return waitFor(Lock, std::vector(Events::own(Handle)->Points));
  });
  ACXXEL_OFFER(
      cuEventElapsedTime, 2000, [](float *Out, CUevent From, CUevent To) {
        const Call Lock;
        const Event &Start = *Events::own(From);
        const Event &End = *Events::own(To);
        if (!Start.Timed || !End.Timed || !Start.Time || !End.Time)
          return CUDA_ERROR_INVALID_HANDLE;
        if (!reached(Start.Points) || !reached(End.Points))
          return CUDA_ERROR_NOT_READY;
        using Milliseconds = std::chrono::duration<float, std::milli>;
        return answer(Out, Milliseconds(*End.Time - *Start.Time).count());
      });
  ACXXEL_OFFER(cuStreamWaitEvent, 3020,
               [](CUstream Where, CUevent Handle, unsigned) {
                 const Call Lock;
                 const Event &Awaited = *Events::find(Handle);
                 Stream &Queue = *Streams::own(Where);
                 if (Awaited.Capture)
                   return answer(&Queue.Capture, Awaited.Capture);
                 require(!Queue.Capture, "a capture waits only within itself");
                 return Queue.add({{}, Awaited.Points});
               });
}

void offerCapture() {
  ACXXEL_OFFER(cuStreamBeginCapture, 10010,
               [](CUstream Handle, CUstreamCaptureMode) {
                 return outsideCapture(Handle, [](Call &, Stream &Own) {
                   return answer(&Own.Capture, std::make_shared<Graph>());
                 });
               });
  ACXXEL_OFFER(cuStreamIsCapturing, 10000,
               [](CUstream Handle, CUstreamCaptureStatus *Out) {
                 const Call Lock;
                 return answer(Out, Streams::own(Handle)->Capture
                                        ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                        : CU_STREAM_CAPTURE_STATUS_NONE);
               });
  ACXXEL_OFFER(cuStreamEndCapture, 10000, [](CUstream Handle, CUgraph *Out) {
    const Call Lock;
    const std::shared_ptr<Graph> Ended = Streams::own(Handle)->Capture;
    require(Ended != nullptr, "only a capture is ended");
    for (const auto &[Key, Each] : Streams::all())
      if (Each->Capture == Ended)
        Each->Capture.reset();
    return Ended->Invalid ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                          : answer(Out, Graphs::add(Ended));
  });
}

void offerGraphs() {
  ACXXEL_OFFER(cuGraphDestroy, 10000, Graphs::destroy);
  ACXXEL_OFFER(cuGraphExecDestroy, 10000, Instances::destroy);
  ACXXEL_OFFER(cuGraphInstantiateWithFlags, 11040,
               [](CUgraphExec *Out, CUgraph From, unsigned long long) {
                 const Call Lock;
                 return answer(Out, Instances::add(std::make_shared<Graph>(
                                        *Graphs::own(From))));
               });
  ACXXEL_OFFER(
      cuGraphExecUpdate, 12000,
      [](CUgraphExec Handle, CUgraph From, CUgraphExecUpdateResultInfo *) {
        const Call Lock;
        std::vector<Step> &Old = Instances::own(Handle)->Steps;
        const std::vector<Step> &New = Graphs::own(From)->Steps;
        return Old.size() == New.size() ? answer(&Old, New)
                                        : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
      });
  ACXXEL_OFFER(cuGraphLaunch, 10000, [](CUgraphExec Handle, CUstream Where) {
    return outsideCapture(Where, [Handle](Call &, Stream &Queue) {
      Graph &Own = *Instances::own(Handle);
      const CUresult Result = Queue.add({{}, Own.LastLaunch});
      for (const Step &Each : Own.Steps)
        Queue.add(Each);
      Own.LastLaunch = {Queue.end()};
      return Result;
    });
  });
  ACXXEL_OFFER(cuGraphGetNodes, 10000,
               [](CUgraph Handle, CUgraphNode *Out, std::size_t *Count) {
                 const Call Lock;
                 std::vector<Step> &Steps = Graphs::own(Handle)->Steps;
                 for (std::size_t I = 0; Out && I < *Count; ++I)
                   Out[I] = reinterpret_cast<CUgraphNode>(&Steps.at(I));
                 return answer(Count, Steps.size());
               });
  // A list of steps has only ordinary edges, which need not be compared.
  ACXXEL_OFFER(cuGraphGetEdges, 12030,
               [](CUgraph Handle, CUgraphNode *, CUgraphNode *,
                  CUgraphEdgeData *, std::size_t *Count) {
                 const Call Lock;
                 Graphs::own(Handle);
                 return answer(Count, 0);
               });
  ACXXEL_OFFER(cuGraphNodeGetType, 10000,
               [](CUgraphNode Node, CUgraphNodeType *Out) {
                 return answer(Out, reinterpret_cast<Step *>(Node)->Kernel.func
                                        ? CU_GRAPH_NODE_TYPE_KERNEL
                                        : CU_GRAPH_NODE_TYPE_HOST);
               });
  ACXXEL_OFFER(cuGraphKernelNodeGetParams, 12000,
               [](CUgraphNode Node, CUDA_KERNEL_NODE_PARAMS_v2 *Out) {
                 return answer(Out, reinterpret_cast<Step *>(Node)->Kernel);
               });
}

} // namespace

Call::Call() : unique_lock(Mutex) {
  require(!InStream, "a callback makes no call");
}

CUresult Stream::add(Step Added) {
  if (const CUresult Failure = Owner->Failure; Failure != CUDA_SUCCESS)
    return Failure;
  if (Capture) {
    Capture->Steps.push_back(std::move(Added));
    return CUDA_SUCCESS;
  }
  Due.push_back(std::move(Added));
  ++Issued;
  if (Busy.insert(shared_from_this()).second)
    std::thread(serve, shared_from_this()).detach();
  Progress.notify_all();
  return CUDA_SUCCESS;
}

CUresult waitFor(Call &Lock, const std::vector<Point> &Points) {
  Progress.wait(Lock, [&] { return query(Points) != CUDA_ERROR_NOT_READY; });
  return current()->Failure;
}

CUresult waitForDevice(Call &Lock) { return waitFor(Lock, allWork()); }

void offerStreams() {
  offerQueues();
  offerEvents();
  offerCapture();
  offerGraphs();
}

} // namespace acxxel::stand_in
