use typecast_providers::{Price, PricingTable, Usage};

#[test]
fn dated_names_match_and_other_suffixes_do_not() {
    let table = PricingTable::default();
    let luna = table.price("openai", "gpt-6-luna").unwrap();
    assert_eq!(table.price("openai", "gpt-6-luna-2026-08-06"), Some(luna));
    assert!(table.price("anthropic", "claude-haiku-4-5-20251001").is_some());
    for (provider, model) in [
        ("openai", "gpt-6-luna-pro"),
        ("openai", "ééééééé"),
        ("compatible", "gpt-6-luna"),
        ("custom", "gpt-6-luna"),
        ("ollama", "gpt-oss:120b-cloud"),
    ] {
        assert_eq!(table.price(provider, model), None, "{provider}/{model}");
    }
}

#[test]
fn local_models_are_free_unless_priced() {
    let table = PricingTable::default().with_price("dear", Price::new(1.0, 2.0));
    for provider in ["ollama", "llamacpp", "vllm", "embedded"] {
        assert_eq!(table.price(provider, "gpt-6-luna"), Some(Price::FREE));
        assert_eq!(table.price(provider, "dear-20270101"), Some(Price::new(1.0, 2.0)));
    }
}

#[test]
fn cost_counts_each_token_once() {
    let price = Price::new(2.0, 10.0).with_cache_read(1.0).with_cache_write(4.0);
    let usage = Usage::new(1000, 100).with_cache_read(500).with_cache_write(200).with_reasoning(50);
    assert_eq!(price.cost(&usage), 0.0029);
    assert_eq!(price.cost(&Usage::new(7, 0).with_cache_read(500).with_cache_write(200)), 0.000_007);
}

#[test]
fn a_long_prompt_is_dearer_throughout() {
    let price = Price::new(1.0, 10.0).with_surcharge(1000, 2.0, 1.5);
    assert_eq!(price.cost(&Usage::new(1000, 100)), 0.002);
    assert_eq!(price.cost(&Usage::new(2000, 100)), 0.0055);
}

#[test]
fn dollars_buy_output_after_the_input() {
    let price = Price::new(1.0, 10.0).with_cache_write(2.0);
    assert_eq!(price.max_output_tokens(1.0, 100_000), 80_000);
    assert_eq!(price.max_output_tokens(0.1, 100_000), 0);
    assert_eq!(price.max_output_tokens(f64::NAN, 1), 0);
    assert_eq!(Price::FREE.max_output_tokens(0.0, 100_000), u64::MAX);
}
