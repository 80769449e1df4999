// Extracts a data class through `typecast serve`. It needs Java 11 and Gson:
//   kotlinc -cp gson.jar Extract.kt -d extract.jar
//   kotlin -cp gson.jar:extract.jar ExtractKt http://127.0.0.1:8750

import com.google.gson.Gson
import com.google.gson.JsonParser
import java.net.URI
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse

data class Person(val name: String, val age: Int?)

const val SCHEMA = """{
  "type": "object",
  "properties": {"name": {"type": "string"}, "age": {"type": ["integer", "null"], "maximum": 130}},
  "required": ["name", "age"]
}"""

data class Extraction(val value: Person, val report: Report)
data class Report(val evidence: List<Evidence>)
data class Evidence(val path: String, val support: String, val spans: List<Span>)
data class Span(val start: Int, val end: Int)

fun main(args: Array<String>) {
    val text = "At the café, Ada Voss said that she turned 36 in May."
    val gson = Gson()
    val body = gson.toJson(mapOf("schema" to JsonParser.parseString(SCHEMA), "text" to text))
    val request = HttpRequest.newBuilder(URI.create("${args[0]}/v1/extract"))
        .header("Content-Type", "application/json")
        .POST(HttpRequest.BodyPublishers.ofString(body))
    System.getenv("TYPECAST_SERVE_TOKEN")?.let { request.header("Authorization", "Bearer $it") }
    val response = HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString())
    check(response.statusCode() == 200) { response.body() }

    val (person, report) = gson.fromJson(response.body(), Extraction::class.java)
    println(person)
    for ((path, support, spans) in report.evidence) {
        // A span counts bytes of UTF-8, not Kotlin's chars.
        val quotes = spans.map { text.encodeToByteArray().decodeToString(it.start, it.end) }
        println("$path $support $quotes")
    }
}
