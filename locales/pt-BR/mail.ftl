### The mail to merchants whose webhooks fail.

mail-opening = Esta mensagem é sobre os webhooks de { $name } (conta { $id }).
mail-closing = { $brand } envia no máximo um aviso destes por hora. Para mudar quem os recebe, fale com o suporte.
mail-link = Abrir no portal
mail-several = Avisos sobre { $number } webhooks
mail-failing = Webhook com falhas: { $host }
mail-failing-detail = Todas as tentativas falharam desde { $time }. Cada entrega segue o seu calendário de tentativas e depois pode ser reenviada.
mail-gone = Webhook pausado: { $host }
mail-gone-detail = Ele respondeu 410 (Gone) em { $time } e por isso foi pausado. Se você ainda não o retomou, nada está sendo enviado a ele.
mail-recovered = Webhook recuperado: { $host }
mail-recovered-detail = Ele falhava desde { $time } e voltou a aceitar entregas. Reenvie as que falharam nesse intervalo.
