// Extracts a record through `typecast serve`. It needs Java 17 and Gson 2.10:
//   java -cp gson.jar Extract.java http://127.0.0.1:8750

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonParser;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;

public class Extract {
    record Person(String name, Integer age) {}

    static final String SCHEMA = """
        {
          "type": "object",
          "properties": {"name": {"type": "string"}, "age": {"type": ["integer", "null"], "maximum": 130}},
          "required": ["name", "age"]
        }""";

    record Extraction(Person value, Report report) {}
    record Report(List<Evidence> evidence) {}
    record Evidence(String path, String support, List<Span> spans) {}
    record Span(int start, int end) {}

    public static void main(String[] args) throws Exception {
        var text = "At the caf\u00e9, Ada Voss said that she turned 36 in May.";
        var gson = new Gson();
        var body = gson.toJson(Map.of("schema", JsonParser.parseString(SCHEMA), "text", text));
        var request = HttpRequest.newBuilder(URI.create(args[0] + "/v1/extract"))
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(body));
        var token = System.getenv("TYPECAST_SERVE_TOKEN");
        if (token != null) {
            request.header("Authorization", "Bearer " + token);
        }
        var response = HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() != 200) {
            throw new IllegalStateException(response.body());
        }

        var extraction = gson.fromJson(response.body(), Extraction.class);
        System.out.println(extraction.value());
        for (var evidence : extraction.report().evidence()) {
            // A span counts bytes of UTF-8, not Java's chars.
            var quotes = evidence.spans().stream()
                .map(span -> new String(text.getBytes(UTF_8), span.start(), span.end() - span.start(), UTF_8));
            System.out.println(evidence.path() + " " + evidence.support() + " " + quotes.toList());
        }
    }
}
