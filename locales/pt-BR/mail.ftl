### The mail to merchants whose webhooks fail.

mail-opening = Esta mensagem é sobre os webhooks de { $name } (conta { $id }).
mail-closing = { $brand } envia no máximo um aviso destes por hora. Para mudar quem os recebe, fale com o suporte.
mail-link = Abrir no portal
mail-several = Avisos sobre { $number } webhooks
mail-failing = Webhook com falhas: { $host }
mail-failing-detail = Todas as tentativas falharam desde { $time }. Cada entrega é repetida até o fim da sua programação e depois pode ser reenviada.
mail-gone = Webhook pausado: { $host }
mail-gone-detail = Ele respondeu 410 (Gone) em { $time } e por isso foi pausado. Nada é enviado até você retomá-lo.
mail-recovered = Webhook recuperado: { $host }
mail-recovered-detail = Ele falhava desde { $time } e voltou a aceitar entregas. Reenvie as que falharam nesse intervalo.
