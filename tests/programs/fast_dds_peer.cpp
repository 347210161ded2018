// A ROS 2 peer made with Fast DDS, which passes CDR between its topics and its pipes.
//
// Each argument is an endpoint: FLAGS,TOPIC,TYPE. The flags are w to write, r for reliable, l
// for latched and h to state a hash of the type, as releases after Humble do. Both pipes carry
// records: the endpoint's index, a size, and that many bytes. An empty record says that the
// endpoint has a match.
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/DataWriterListener.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>

#include <cstdio>
#include <mutex>

using namespace eprosima::fastdds::dds;
using eprosima::fastrtps::rtps::SerializedPayload_t;
using Bytes = std::string;

struct Cdr : TopicDataType {
    explicit Cdr(const std::string &name) {
        setName(name.c_str());
        m_typeSize = 4096;
        auto_fill_type_object(false);
        auto_fill_type_information(false);
    }
    bool serialize(void *data, SerializedPayload_t *payload) override {
        auto &bytes = *static_cast<Bytes *>(data);
        payload->length = bytes.copy(reinterpret_cast<char *>(payload->data), bytes.size());
        return true;
    }
    bool deserialize(SerializedPayload_t *payload, void *data) override {
        static_cast<Bytes *>(data)->assign(reinterpret_cast<char *>(payload->data),
                                           payload->length);
        return true;
    }
    std::function<uint32_t()> getSerializedSizeProvider(void *data) override {
        return [data] { return static_cast<Bytes *>(data)->size(); };
    }
    void *createData() override {
        return new Bytes;
    }
    void deleteData(void *data) override {
        delete static_cast<Bytes *>(data);
    }
    bool getKey(void *, InstanceHandle_t *, bool) override {
        return false;
    }
};

struct Endpoint : DataReaderListener, DataWriterListener {
    uint32_t index = 0;
    DataWriter *writer = nullptr;

    void tell(const Bytes &bytes) const {
        static std::mutex output;
        std::lock_guard<std::mutex> held(output);
        uint32_t head[] = {index, static_cast<uint32_t>(bytes.size())};
        fwrite(head, sizeof head, 1, stdout);
        fwrite(bytes.data(), 1, bytes.size(), stdout);
        fflush(stdout);
    }
    void on_publication_matched(DataWriter *, const PublicationMatchedStatus &status) override {
        if (status.current_count_change > 0)
            tell("");
    }
    void on_data_available(DataReader *reader) override {
        Bytes bytes;
        for (SampleInfo info; reader->take_next_sample(&bytes, &info) == ReturnCode_t::RETCODE_OK;)
            if (info.valid_data)
                tell(bytes);
    }
};

template <typename Qos> static Qos qos_of(const std::string &flags) {
    Qos qos;
    bool reliable = flags.find('r') != flags.npos, latched = flags.find('l') != flags.npos;
    qos.reliability().kind = reliable ? RELIABLE_RELIABILITY_QOS : BEST_EFFORT_RELIABILITY_QOS;
    qos.durability().kind = latched ? TRANSIENT_LOCAL_DURABILITY_QOS : VOLATILE_DURABILITY_QOS;
    std::string hash = flags.find('h') != flags.npos ? "typehash=RIHS01_0;" : "";
    qos.user_data().data_vec({hash.begin(), hash.end()});
    qos.history().depth = 64;
    qos.endpoint().history_memory_policy = eprosima::fastrtps::rtps::DYNAMIC_REUSABLE_MEMORY_MODE;
    qos.data_sharing().off();
    return qos;
}

int main(int count, char **arguments) {
    // Shared memory would reach out of the network namespace.
    DomainParticipantQos udp_only;
    udp_only.transport().use_builtin_transports = false;
    udp_only.transport().user_transports.push_back(
        std::make_shared<eprosima::fastdds::rtps::UDPv4TransportDescriptor>());
    const char *domain = getenv("ROS_DOMAIN_ID");
    auto *participant = DomainParticipantFactory::get_instance()->create_participant(
        domain ? atoi(domain) : 0, udp_only);
    auto *publisher = participant->create_publisher(PUBLISHER_QOS_DEFAULT);
    auto *subscriber = participant->create_subscriber(SUBSCRIBER_QOS_DEFAULT);
    std::vector<Endpoint> endpoints(count - 1);
    for (int i = 0; i < count - 1; i++) {
        std::string flags = strtok(arguments[i + 1], ","), name = strtok(nullptr, ","),
                    type = strtok(nullptr, ",");
        if (participant->find_type(type).empty())
            TypeSupport(new Cdr(type)).register_type(participant);
        auto *topic = participant->create_topic(name, type, TOPIC_QOS_DEFAULT);
        endpoints[i].index = i;
        auto writing = qos_of<DataWriterQos>(flags);
        writing.reliable_writer_qos().times.heartbeatPeriod = {0, 50000000};
        if (flags[0] == 'w')
            endpoints[i].writer = publisher->create_datawriter(topic, writing, &endpoints[i]);
        else
            subscriber->create_datareader(topic, qos_of<DataReaderQos>(flags), &endpoints[i]);
    }
    for (uint32_t head[2]; fread(head, sizeof head, 1, stdin) == 1;) {
        Bytes bytes(head[1], 0);
        if (fread(&bytes[0], 1, bytes.size(), stdin) == bytes.size())
            endpoints.at(head[0]).writer->write(&bytes);
    }
    _Exit(0);
}
